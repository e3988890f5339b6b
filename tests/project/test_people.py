from datetime import date, timedelta

import pytest

import textgauge as tg
from support.annotations import marked_spot_check
from support.projects import EVALUATION, mostly_right, table, target, write
from support.studies import hand_in, main_round, systems
from textgauge.annotation.estimate import estimate

TEXTS = systems(60, old=0, new=0.9)
FACTUALITY = "study(criterion=factuality)"


def project(folder, rest, baseline=TEXTS["old"], candidate=TEXTS["new"]):
    for name, texts in {"a": baseline, "b": candidate}.items():
        (folder / f"{name}.txt").write_text("\n".join(texts))
    evaluation = '[evaluation.topics]\ntask = "generation"\nreference = "a.txt"\n'
    evaluation += 'baseline = "a.txt"\ncandidate = "b.txt"\nmetrics = "chrf"\nstudy = "study"\n'
    return write(folder, evaluation + rest)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = main_round(tmp_path_factory.mktemp("project"), TEXTS)
    hand_in(study)
    return study.folder.parent, study.result()


def test_a_studys_mean_is_a_target(finished):
    folder, result = finished
    targets = target("at_least = 3", FACTUALITY) + target(
        "at_least = 4.9", "Study( criterion = factuality )"
    )
    gate = tg.gate(project(folder, "require_study = true" + targets))
    assert [check.light for check in gate.targets] == ["green", "red", "green"]
    assert (
        gate.targets[0].standing.score.value
        == result.to_dict()["systems"]["new"]["factuality"]["value"]
    )


def test_the_systems_are_told_by_their_texts_in_either_order(finished):
    folder, rest = finished[0], target("max_drop = 0.1", FACTUALITY)
    [ahead] = tg.gate(project(folder, rest)).targets
    [behind] = tg.gate(project(folder, rest, TEXTS["new"], TEXTS["old"])).targets
    assert (ahead.light, behind.light) == ("green", "red")
    assert (behind.decisive.low, behind.standing.difference.verdict) == (
        -ahead.decisive.high,
        "worse",
    )


def test_a_study_of_other_outputs_passes_nothing(finished):
    newer = [f"{text}!" for text in TEXTS["new"]]
    gate = tg.gate(
        project(
            finished[0],
            "require_study = true" + target("at_least = 1", FACTUALITY),
            candidate=newer,
        )
    )
    assert [check.light for check in gate.targets] == ["amber", "amber"]
    assert "rated other outputs" in repr(gate)


def test_an_unfinished_study_holds_the_gate_only_if_required(tmp_path):
    main_round(tmp_path, TEXTS)
    easy = target("at_least = 1", "chrf")
    assert tg.gate(project(tmp_path, easy))
    held = project(tmp_path, "require_study = true" + easy)
    assert tg.gate(held).verdict == "inconclusive"
    assert "Not yet: the study is not finished" in tg.build_report(held).html


def test_criteria_without_a_target_stand_on_the_dashboard(finished):
    report = tg.build_report(
        project(finished[0], target("at_least = 4.9", FACTUALITY)), history=False
    )
    assert "study(criterion=fluency)" in repr(report)
    assert report.actions[0].goal.bound == pytest.approx(4.9)


@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        (target("at_least = 4", "study(criterion=factualty)"), f"Did you mean '{FACTUALITY}'"),
        (target("at_least = 0.9", FACTUALITY), "It runs from 1 to 5"),
        (target("at_least = 0.9", "spot_check"), "needs the key spot_check"),
        (target('at_least = 4\neach = "length"', FACTUALITY), "has no strata"),
    ],
)
def test_a_mistaken_target_is_bad_input(finished, wrong, says):
    with pytest.raises(tg.InputError) as caught:
        tg.gate(project(finished[0], wrong))
    assert says in str(caught.value)


def test_a_spot_check_is_a_target_overall_and_for_a_label(tmp_path):
    marked_spot_check(tmp_path / "check.csv", {"a": (900, 0.98), "b": (100, 0.4)})
    targets = target("at_least = 0.7", "spot_check") + target(
        "at_least = 0.7", "spot_check(label=b)"
    )
    path = write(tmp_path, EVALUATION + 'spot_check = "check.csv"' + targets, new=mostly_right(5))
    report = tg.build_report(path)
    overall, rare = report.review.judgement.checks
    assert (overall.light, rare.light) == ("green", "red")
    assert overall.standing.score == estimate(tmp_path / "check.csv").score
    assert "spot_check(label=b)" in report.html


def test_a_stale_test_set_gets_an_action_until_it_is_refreshed(tmp_path):
    def release(version, size, age):
        labels = table(*((f"{n},a", 1) for n in range(size)), header="id,label")
        path = write(tmp_path, EVALUATION + 'reference = "set@latest"', gold=labels, new=labels)
        day = date.today() - timedelta(days=age)
        tg.TestSet(tmp_path / "set").release(
            version, tmp_path / "gold.csv", task="classification", date=day
        )
        return tg.build_report(path)

    stale = release("v1", 20, age=200)
    [action] = stale.actions
    assert (action.closed, "v1 has had no new case for 200 days" in str(action.advice)) == (
        None,
        True,
    )
    assert "set@v1" in stale.html
    assert "v1" in [
        read["version"] for read in stale.review.judgement.to_dict()["inputs"]["topics"]
    ]
    assert release("v2", 30, age=0).actions[0].closed


def test_a_test_set_that_the_traffic_has_left_is_stale_too(tmp_path):
    cases = table(
        *((f"{n},refund {n},a,north", 1) for n in range(100)), header="id,text,label,region"
    )
    day = date.today() - timedelta(days=2)
    log = table(*((f"{day},refund {n},south", 1) for n in range(300)), header="time,text,region")
    project = EVALUATION + 'reference = "set@v1"\n'
    path = write(tmp_path, project, new=cases, log=log)
    tg.TestSet(tmp_path / "set").release("v1", tmp_path / "new.csv", task="classification")
    assert tg.build_report(path).actions == []
    [action] = tg.build_report(write(tmp_path, project + 'traffic = "log.csv"')).actions
    assert "of the traffic" in str(action.advice)
