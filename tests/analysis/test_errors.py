import pytest

import textgauge as tg

REFERENCE = [["B-PER", "I-PER", "O", "B-LOC"]] * 10
MISSED = ["B-PER", "I-PER", "O", "O"]
CUT = ["B-PER", "O", "O", "B-LOC"]


def entities(prediction):
    return tg.score("ner", prediction=prediction, reference=REFERENCE, metrics="micro_f1")


def test_a_kinds_gain_is_the_score_with_just_it_mended():
    run = entities([MISSED] * 4 + [CUT] * 2 + REFERENCE[6:])
    errors = run.diagnose()
    mended = entities(REFERENCE[:4] + [CUT] * 2 + REFERENCE[6:])
    assert {kind: cost.count for kind, cost in errors.kinds.items()} == {"missed": 4, "boundary": 2}
    gain = mended["micro_f1"].value - run["micro_f1"].value
    assert errors.kinds["missed"].gain == pytest.approx(gain)
    assert errors.labels["LOC"]["missed"].share == 1


def test_confusions_come_costliest_first():
    run = tg.score("classification", prediction=list("bbbaac"), reference=list("aaabac"))
    confusions = run.diagnose("accuracy").confusions
    assert [(pair, cost.count) for pair, cost in confusions.items()] == [
        (("a", "b"), 3),
        (("b", "a"), 1),
    ]
    assert confusions["a", "b"].gain == pytest.approx(0.5)


def test_mending_an_error_rate_is_a_gain_too():
    run = tg.score("generation", prediction=["", "c d"], reference=["a b", "c d"], metrics="wer")
    assert run.diagnose().kinds["empty"].gain == pytest.approx(0.5)


def test_ratings_have_no_kinds():
    with pytest.raises(tg.InputError, match="no kinds"):
        tg.score("ratings", prediction=[1, 2]).diagnose()
