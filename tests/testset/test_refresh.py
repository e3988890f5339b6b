import json
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from support.traffic import TODAY, labelled, log_of, queries
from textgauge.testset import refresh
from textgauge.testset.refresh import apportion

HELD = queries(50, seed=1)


@pytest.fixture
def draw(kept):
    kept.release("v1", labelled(HELD, region=["north"] * 50))

    def call(log, **options):
        Path("batch.jsonl").unlink(missing_ok=True)
        batch = kept.refresh(log, "batch.jsonl", date=TODAY, **options)
        return batch, pl.read_ndjson("batch.jsonl")

    return call


def test_the_draw_follows_the_traffic_and_not_its_distinct_queries(draw):
    texts = queries(100, seed=2) * 7 + queries(300, seed=3)
    log = log_of(texts, region=["north"] * 700 + ["south"] * 299 + [None], ip=["secret"] * 1000)
    batch, drawn = draw(log, size=100, by="region")
    assert Counter(drawn["region"]) == {"north": 70, "south": 30}
    assert [stratum.share for stratum in batch.strata] == [0.7, 0.299, 0.001]
    assert drawn["text"].n_unique() == 100
    assert sorted(drawn.columns) == ["id", "label", "region", "text"]


def test_the_seed_decides(draw):
    log = log_of(queries(500))
    first, again, other = (draw(log, size=20, seed=seed)[1] for seed in (0, 0, 1))
    assert first.equals(again)
    assert len(set(first["text"]) & set(other["text"])) < 5


def test_duplicates_of_the_set_the_training_data_and_the_batch_are_left_out(draw):
    trained, fresh = queries(30, seed=2), queries(20, seed=3)
    pl.DataFrame({"text": trained, "label": "a"}).write_csv("train.csv")
    texts = [*HELD, *(f"{text}啊！" for text in HELD + trained + fresh), *fresh]
    batch, drawn = draw(log_of(texts), exclude="train.csv")
    assert sorted(text[:10] for text in drawn["text"]) == sorted(fresh)
    assert batch.left_out == {"set": 100, "excluded": 30, "batch": 20}
    assert "only 20 of the 1,000" in str(batch.notes[0])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.txt", "请帮我查物流\n"),
        ("pairs.txt", "请帮我查物流\tlogistics\n"),
        ("fasttext.txt", "__label__logistics 请 帮 我 查 物流\n"),
        ("bare.csv", "7,请帮我查物流,logistics\n"),
        ("conll.txt", "".join(f"{character} O\n" for character in "请帮我查物流") + "\n"),
        ("chat.jsonl", json.dumps({"messages": [{"role": "user", "content": "请帮我查物流"}]})),
        ("unknown.csv", "content,原始问法\n已发货,请帮我查物流\n"),
        ("nested.jsonl", json.dumps({"text": "好", "history": [["请帮我查物流", "好的"]]})),
        (
            "prompted.jsonl",
            json.dumps({"prompt": "判断这句话的意图。\n用户：请帮我查物流\n意图："}),
        ),
        ("alpaca.json", json.dumps([{"instruction": "请帮我查物流", "input": "", "output": "好"}])),
    ],
)
def test_training_files_as_they_come(draw, name, content):
    Path(name).write_text(content)
    _, drawn = draw(log_of(["请帮我查物流", "我想开发票"]), exclude=[name])
    assert drawn["text"].to_list() == ["我想开发票"]


def test_a_stratum_that_runs_dry_is_noted(draw):
    log = log_of([HELD[0]] * 50 + queries(50), region=["north"] * 50 + ["south"] * 50)
    batch, drawn = draw(log, size=20, by="region")
    assert Counter(drawn["region"]) == {"south": 20}
    assert "first: north" in str(batch.notes[0])


def test_a_pool_of_duplicates_is_widened(draw, monkeypatch):
    monkeypatch.setattr(refresh, "POOLS", (20, 200))
    assert draw(log_of(HELD * 50 + queries(10)), size=10)[0].drawn == 10


def test_a_batch_that_may_hold_labels_is_never_overwritten(kept, draw):
    draw(log_of(queries(5)))
    with pytest.raises(tg.InputError, match="the file exists"):
        kept.refresh(log_of(queries(5)), "batch.jsonl", date=TODAY)


def test_apportioning_is_exact_and_within_bounds():
    random = np.random.default_rng(0)
    for _ in range(300):
        weights, most = random.integers(1, 100, 6), random.integers(0, 30, 6)
        size = int(random.integers(1, 120))
        given = apportion(size, weights, most, random.random())
        assert given.sum() == min(size, most.sum())
        assert (given <= most).all()
        assert (given >= np.minimum(most, size * weights // weights.sum())).all()


def test_many_small_strata_get_their_share_together(draw):
    cities = ["large"] * 1000 + [f"small{at // 2}" for at in range(1000)]
    _, drawn = draw(log_of(queries(2000), city=cities), size=100, by="city")
    assert Counter(drawn["city"])["large"] == 50
    weights, most = np.array([6, 3, 1]), np.full(3, 9)
    given = sum(apportion(1, weights, most, (at + 0.5) / 10) for at in range(10))
    assert given.tolist() == [6, 3, 1]
