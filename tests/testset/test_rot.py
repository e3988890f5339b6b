import datetime as dt
import random

import polars as pl
import pytest

from support.traffic import TODAY, labelled, log_of
from textgauge.testset.rot import staleness

WORDS = ["退款", "订单", "快递", "发票", "会员", "客服", "地址", "优惠券", "refund", "order"]


def traffic(count, seed, south=0.3, length=4, slang=0.0):
    draw = random.Random(seed)
    texts = [
        " ".join(draw.choices(WORDS, k=draw.randint(2, length)))
        + "内卷yyds" * (draw.random() < slang)
        for _ in range(count)
    ]
    return texts, ["south" if draw.random() < south else "north" for _ in texts]


@pytest.fixture
def rot(kept):
    texts, regions = traffic(400, 0)
    kept.release("v1", labelled(texts, region=regions), date=TODAY - dt.timedelta(90))

    def call(seed=1, **drift):
        texts, regions = traffic(2000, seed, **drift)
        return kept.rot(log_of(texts, region=regions), date=TODAY)

    return call


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_same_traffic_is_no_drift(rot, seed):
    found = rot(seed)
    assert (found.stale, found.drift.new_words) == (False, ())
    assert set(found.drift.fields) == {"region", "length"}


def test_a_fields_shift_has_an_interval(rot):
    found = rot(south=0.6)
    south = next(shift for shift in found.drift.fields["region"] if shift.value == "south")
    assert south.low < 0.3 < south.high < 0.4
    assert len(found.reasons) == 1
    assert "% of the traffic, but" in str(found.reasons[0])


def test_longer_queries_are_a_drift(rot):
    found = rot(length=12)
    assert found.drift.median_lengths[1] > 2 * found.drift.median_lengths[0]
    assert str(found.reasons[0]).startswith("length")


def test_new_words_are_found_in_both_scripts(rot):
    found = rot(slang=0.08)
    assert {word.word for word in found.drift.new_words} == {"内卷", "yyds"}
    assert found.drift.with_new_words == pytest.approx(0.08, abs=0.02)
    assert "内卷" in found.reasons[-1].text("zh")
    assert "yyds" in repr(found)


def test_only_new_cases_make_a_set_young_again(rot, kept):
    later = TODAY + dt.timedelta(1)
    assert staleness("set@v1", TODAY) == staleness("gold.csv", later) == ()
    kept.release("v2", kept.cases().with_columns(reference=pl.lit("a")), date=later)
    assert list(map(str, staleness("set@v2", later))) == ["v2 has had no new case for 91 days"]
    kept.release("v3", labelled(["新的"], 1000), add=True, date=later)
    assert staleness("set@latest", later) == ()
    assert staleness("set@v1", later)


def test_a_field_that_older_cases_lack_is_no_drift(kept):
    texts, regions = traffic(400, 0)
    kept.release("v1", labelled(texts[:300]), date=TODAY)
    kept.release("v2", labelled(texts[300:], 300, region=regions[300:]), add=True, date=TODAY)
    found = kept.rot(log_of(texts, region=regions), date=TODAY)
    assert {shift.value for shift in found.drift.fields["region"]} == {"north", "south"}
    assert not found.stale
