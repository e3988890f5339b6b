import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import textgauge as tg
from support import studies
from support.studies import careful, careless, filled, hand_in, main_round, packet_of


def calibrating(tmp_path, cases=260, **options):
    return tg.Study.new(tmp_path / "study", studies.systems(cases), packet="xlsx", **options)


def test_a_pairs_kappa_is_scikit_learns_and_its_sheet_lists_their_disagreements(tmp_path):
    study = calibrating(tmp_path, raters=2)

    def lax_on_fluency(truth, random):
        return np.c_[careless(truth, random)[:, :1], careful(truth, random)[:, 1:]]

    [check] = hand_in(study, rater_b=lax_on_fluency).checks
    a, b = (pl.read_csv(tmp_path / f"inbox/rater_{r}.csv").sort("Text to rate") for r in "ab")
    score = check.kappas["relevance"].score
    assert score.value == pytest.approx(
        cohen_kappa_score(a["Relevance"], b["Relevance"], weights="quadratic")
    )
    assert score.low < score.value < score.high
    assert check.failed == ["fluency"]

    sheet = pl.read_excel(study.next()[0], sheet_name="ratings")
    differing = a.filter(a["Fluency"] != b["Fluency"])
    assert (
        sorted(sheet.select("Text to rate", "[rater_a]").rows())
        == differing.select("Text to rate", "Fluency").rows()
    )
    assert (sheet["[rater_a]"] - sheet["[rater_b]"]).abs().is_sorted(descending=True)


def nearly_always(usual, other, share):
    def habit(truth, random):
        scores = careful(truth, random)
        scores[:, 0] = np.where(random.permutation(len(truth)) < share * len(truth), other, usual)
        return scores

    return habit


@pytest.mark.parametrize(
    ("first", "second", "passed"),
    [
        ((5, 5, 0), (5, 5, 0), True),
        ((5, 4, 0.06), (5, 4, 0.1), True),
        ((5, 5, 0), (5, 1, 0.2), False),
        ((5, 5, 0), (4, 4, 0), False),
    ],
)
def test_a_near_constant_criterion_fails_only_those_who_disagree(tmp_path, first, second, passed):
    study = calibrating(tmp_path, raters=2)
    [check] = hand_in(study, rater_a=nearly_always(*first), rater_b=nearly_always(*second)).checks
    assert check.kappas["fluency"].passed == passed


def test_a_careless_rater_does_not_fail_the_others_and_can_be_admitted_on_record(tmp_path):
    study = calibrating(tmp_path)
    hand_in(study)
    assert all(path.parent.name == "calibration-2" for path in study.next())
    assert hand_in(study, rater_a=careless).raters("not admitted") == ["rater_a"]
    study.admit("rater_a", "the only lawyer")
    study.next()
    hand_in(study)
    assert "rater_a: admitted by decision, under the bar" in study.result().to_dict()["notes"]


def test_raters_who_fail_calibrate_again_on_fresh_cases_until_none_are_left(tmp_path):
    study, seen = calibrating(tmp_path, 80, raters=2, calibration=20), []
    for _ in range(3):
        seen.extend(filled(packet_of(study, "rater_a"))["Text to rate"])
        if hand_in(study, rater_b=careless).step == "calibrate":
            study.next()
    assert len(set(seen)) == 60
    assert study.status().step == "decide"
    with pytest.raises(tg.InputError, match="fewer than two raters"):
        study.next()


def test_a_round_waits_for_every_rater_who_is_not_dropped(tmp_path):
    study = calibrating(tmp_path, calibration=10)
    study.drop("rater_c")
    hand_in(study)
    study.admit("rater_c")
    with pytest.raises(tg.InputError, match="still owed by rater_c"):
        study.next()
    with pytest.raises(tg.InputError, match="Did you mean"):
        study.drop("rater-c")
    study.drop("rater_c")
    study.next()
    assert list(study.status().owed) == ["rater_a", "rater_b"]


@pytest.mark.parametrize(("cases", "planted"), [(3, 1), (50, 5), (100, 10)])
def test_the_main_round_plants_ten_in_two_hundred_and_never_none(tmp_path, cases, planted):
    study = tg.Study.new(
        tmp_path / "study", studies.systems(), cases=cases, calibration=30, raters=2, packet="xlsx"
    )
    met = set()
    for _ in range(2):
        met |= set(filled(packet_of(study, "rater_a"))["Text to rate"])
        hand_in(study)
        study.next()
    texts = filled(packet_of(study, "rater_a"))["Text to rate"]
    places = texts.is_in(list(met)).arg_true()
    assert (len(texts), len(places)) == (2 * cases + planted, planted)
    assert places.diff().fill_null(0).max() <= 41


@pytest.mark.parametrize(
    "habit",
    [
        careless,
        studies.drifting,
        studies.tiring,
        lambda truth, random: np.full_like(truth, 4),
        lambda truth, random: truth - 1,
    ],
)
def test_a_rater_who_leaves_the_standard_is_flagged_alone(tmp_path, habit):
    study = main_round(tmp_path)
    assert hand_in(study, rater_b=habit).raters("flagged") == ["rater_b"]
    assert study.result().raters == ["rater_a", "rater_c"]
    study.admit("rater_b")
    assert "counts by decision" in repr(study.result())


@pytest.mark.parametrize("seed", range(4))
def test_careful_raters_are_not_flagged(tmp_path, seed):
    assert not hand_in(main_round(tmp_path, seed=seed), seed).raters("flagged")


def test_one_rater_alone_does_not_finish_a_study(tmp_path):
    status = hand_in(main_round(tmp_path, raters=2), rater_b=careless)
    assert (status.step, status.finished) == ("decide", False)
