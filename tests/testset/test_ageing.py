import datetime as dt
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg

START = dt.date(2026, 9, 1)
IDS = ["easy", "hard", "learnt", "slipped", "split"]


def day(number):
    return START + dt.timedelta(number)


def record(kept, number, right, model="m"):
    answers = {name: "a" if name in right.split() else "b" for name in IDS}
    kept.record(answers, model=model, date=day(number))


@pytest.fixture
def aged(kept):
    kept.release("v1", pl.DataFrame({"id": IDS, "text": IDS, "label": "a"}), date=START)
    record(kept, 0, "easy slipped split")
    record(kept, 30, "easy learnt slipped split")
    record(kept, 30, "easy learnt slipped", model="other")
    record(kept, 90, "easy learnt split")
    return kept


def test_a_case_is_settled_only_after_the_days_have_passed(aged):
    found = [aged.age(date=day(number)) for number in (89, 90, 120, 180)]
    assert [(one.solved, one.unsolved) for one in found] == [
        ((), ()),
        (("easy",), ("hard",)),
        (("easy", "learnt"), ("hard",)),
        ((), ()),
    ]
    assert aged.age(date=day(90), days=60).solved == ("easy", "learnt")


def test_the_preview_shows_the_score_move_and_stores_nothing(aged, cli):
    Path("p.txt").write_text("a\nb\na\nb\na\n")
    shown = cli("testset", "age", "set", "--date", day(90), "--prediction", "p.txt", "--json").json
    moves = {
        (e["model"], e["metric"]): [e[k]["value"] for k in list(e)[2:]] for e in shown["effects"]
    }
    assert moves["m", "pass rate"] == moves["p", "accuracy"] == pytest.approx([3 / 5, 2 / 4, 2 / 3])
    assert aged.verify().versions == ("v1",)


def test_the_unsolved_stay_unless_retired_and_nothing_is_lost(aged):
    aged.age(date=day(90), release="v2")
    assert aged.cases()["id"].to_list() == IDS[1:]
    aged.age(date=day(120), release="v3", retire_unsolved=True)
    parts = [aged.cases(f"v3{part}")["id"].to_list() for part in ("", ":regression", ":retired")]
    assert parts == [["slipped", "split"], ["easy", "learnt"], ["hard"]]
    assert {change.kind for change in aged.diff("v1").changes} == {"moved"}
    answers = dict.fromkeys(IDS, "a")
    run = tg.score("classification", prediction=answers, reference="set@v3:regression")
    assert (run.n, run.result.inputs[1].version) == (2, "v3:regression")


def test_a_reviewed_label_returns_to_the_core_and_starts_afresh(aged):
    aged.age(date=day(90), review="review.csv", release="v2", retire_unsolved=True)
    review = pl.read_csv("review.csv")
    assert review.select("id", "reference").rows() == [("hard", "a")]
    aged.release("v3", review.with_columns(reference=pl.lit("b")), add=True)
    assert "hard" in aged.cases()["id"]
    assert set(aged.list().versions[-1].parts) == {"core", "regression"}
    assert aged.age(date=day(90)).unsolved == ()


def test_nothing_to_move_releases_nothing(aged):
    assert aged.age(date=day(30), release="v2").released is None
    assert aged.verify().versions == ("v1",)


def test_cases_move_as_what_they_were_judged_as(kept):
    judgments = pl.DataFrame(
        {"id": ["q1", "q2"], "reference": ["doc-001, doc-002", "doc-003, doc-004"]}
    )
    judgments.write_csv("g.csv")
    assert kept.release("v1", "g.csv", date=START).version.task == "generation"
    run = {"q1": ["doc-001", "doc-002"], "q2": ["doc-003"]}
    for date in (START, day(90)):
        kept.record(run, model="m", task="ranking", metrics="recall@5", pass_mark=1, date=date)
    kept.age(date=day(90), release="v2")
    aged = tg.score("ranking", prediction=run, reference="set@v2", metrics="recall@5")
    assert aged["recall@5"].value == 0.5
