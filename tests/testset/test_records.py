import pytest

import textgauge as tg

REFERENCES = ["the cat sat down", "a dog ran off", "birds fly south now"]
ANSWERS = ["the cat sat down", "a dog was here", "no"]


@pytest.mark.parametrize(
    ("metric", "mark", "rule", "passed"),
    [
        ("rouge1", 0.5, "rouge1 at least 0.5", 2),
        ("rouge1", 0.6, "rouge1 at least 0.6", 1),
        ("wer", 0.5, "wer at most 0.5", 2),
        ("exact_match", None, "exact_match at least 1", 1),
    ],
)
def test_a_graded_metric_passes_by_its_stated_mark(kept, metric, mark, rule, passed):
    kept.release("v1", REFERENCES, task="generation")
    record = kept.record(ANSWERS, model="m", metrics=metric, pass_mark=mark).record
    assert (record.rule, record.passed) == (rule, passed)


@pytest.mark.parametrize(("mark", "message"), [(None, "--pass-mark"), (50, "from 0 to 1")])
def test_a_graded_metric_needs_a_mark_on_its_scale(kept, mark, message):
    kept.release("v1", REFERENCES, task="generation")
    with pytest.raises(tg.InputError, match=message):
        kept.record(ANSWERS, model="m", metrics="rouge1", pass_mark=mark)


def test_a_sentence_passes_with_every_entity_right_and_a_missing_one_fails(kept):
    spans = [[[0, 1, "A"]], [[0, 1, "A"], [1, 2, "B"]], [], []]
    kept.release("v1", [{"id": at, "text": "xy", "label": one} for at, one in enumerate(spans)])
    answers = [{"id": at, "label": one[:1]} for at, one in enumerate(spans[:3])]
    assert kept.record(answers, model="m").record.passed == 2


def test_a_release_record_names_the_versions_that_judged_the_model(kept, cli):
    for version in ("v1", "v2", "v3"):
        kept.release(version, ["a", "b", "a", "b"])
    kept.record(["a"] * 4, model="old", version="v1")
    for answers in (["a"] * 4, ["a", "b", "a", "a"]):
        for version in ("v2", "latest"):
            kept.record(answers, model="new", version=version, date="2027-01-04")
    shown = cli("testset", "list", "set", "--model", "new", "--json").json
    assert [(r["version"], r["passed"]) for r in shown["records"]] == [("v2", 3), ("v3", 3)]
    assert [r["hash"] for r in shown["records"]] == [v["hash"] for v in shown["versions"]]
    assert "3 of 4" in cli("testset", "list", "set").out
