import numpy as np
import polars as pl
import pytest

import textgauge as tg
from textgauge.analysis.counted import count
from textgauge.analysis.plan import make_plan, name_metrics
from textgauge.core.examples import Examples
from textgauge.inference.settings import Inference
from textgauge.testset.cases import Cases
from textgauge.testset.records import Judged
from textgauge.testset.split import split


def cases(ids, label="a"):
    return pl.DataFrame({"id": list(map(str, ids)), "label": label})


def answers(ids, is_right):
    return {str(at): "a" if is_right(at) else "b" for at in ids}


def test_an_unchanged_model_owes_all_to_the_test_set(kept):
    kept.release("v1", cases(range(100)))
    kept.release("v2", cases(range(10, 100)))
    same = answers(range(100), lambda at: at >= 10)
    found = kept.split("v1", same, "v2", same, metrics="accuracy").metrics["accuracy"]
    assert (found.model.value, found.model.verdict) == (0, "inconclusive")
    assert found.test_set.value == found.total.value == pytest.approx(0.1)


def test_a_better_model_shows_behind_a_lower_score(kept):
    kept.release("v1", cases(range(200)))
    kept.release(
        "v2", pl.concat([cases(range(199, 0, -1)), cases([0], "b"), cases(range(200, 400))])
    )
    old = answers(range(200), lambda at: at % 5 > 0)
    new = answers(range(400), lambda at: at < 200 or at % 4 == 0)
    result = kept.split("v1", old, "v2", new, metrics=["accuracy", "macro_f1"])
    found = result.metrics["accuracy"]
    assert result.shared == 199
    assert (found.model.value, found.model.verdict) == (pytest.approx(39 / 199), "better")
    assert found.total.high < 0
    for one in result.metrics.values():
        assert one.model.value + one.test_set.value == pytest.approx(one.new.value - one.old.value)
    assert "from the test set" in repr(result)


def test_versions_must_share_cases(kept):
    kept.release("v1", cases([1]))
    kept.release("v2", cases([2]))
    with pytest.raises(tg.InputError, match="share no case"):
        kept.split("v1", {"1": "a"}, "v2", {"2": "a"})


def test_the_test_sets_interval_covers(kept):
    version, random = kept.release("v1", cases([1])).version, np.random.default_rng(0)

    def judged(ids, chances):
        right = random.random(len(ids)) < chances
        frame = cases(ids).select("id", reference="label")
        examples = Examples(
            "classification", frame.with_columns(prediction=np.where(right, "a", "b"))
        )
        plan = make_plan(examples, name_metrics("classification", ["accuracy"]))
        return Judged(version, "core", Cases("classification", frame), count(plan, examples))

    covered = 0
    for _ in range(150):
        old, new = (
            judged(range(150), 0.8),
            judged(range(50, 200), np.repeat([0.85, 0.55], [100, 50])),
        )
        found = split(old, new, Inference()).metrics["accuracy"].test_set
        covered += found.low <= -0.1 <= found.high
    assert 135 <= covered <= 149
