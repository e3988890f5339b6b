from datetime import UTC, date, datetime, timedelta

import pytest

from support.projects import EVALUATION, WITH_BASELINE, mostly_right, table, target, write
from textgauge.project.file import read_project
from textgauge.project.review import review

MISSED = EVALUATION + target('at_least = 0.95\nowner = "算法组"')


@pytest.fixture
def report(tmp_path):
    def on_day(day, project, **tables):
        time = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=day - 1)
        return review(read_project(write(tmp_path, project, **tables)), time=time)

    return on_day


def test_actions_are_ranked_by_what_they_would_win_back(report):
    new = table(("a,a", 40), ("a,b", 10), ("b,b", 20), ("b,a", 30))
    first, second = report(1, MISSED, new=new).actions
    assert [(a.goal.label, a.gain) for a in (first, second)] == [
        ("b", pytest.approx(0.3)),
        ("a", pytest.approx(0.1)),
    ]
    assert (first.value, first.bound) == (30, 15)
    assert (str(first.owner), first.due) == ("算法组", date(2027, 1, 15))
    assert first.title.text("zh") == "“b”被误判 30 次，多误判为“a”"


def test_an_open_action_keeps_its_goal_and_date_until_it_is_done(report):
    [opened] = report(1, MISSED, new=mostly_right(40)).actions
    [late] = report(20, MISSED, new=mostly_right(30)).actions
    assert (late.id, late.goal, late.due) == (opened.id, opened.goal, opened.due)
    assert (late.value, late.overdue, late.closed) == (30, True, None)

    [done] = report(27, MISSED, new=mostly_right(20)).actions
    assert (done.closed, done.overdue) == (date(2027, 1, 27), False)
    [anew] = report(34, MISSED).actions
    assert (anew.bound, anew.opened, anew.closed) == (10, date(2027, 2, 3), None)


def test_a_smaller_test_set_does_not_make_an_action_done(report):
    report(1, MISSED, new=mostly_right(400, 1000))
    [action] = report(2, MISSED, new=mostly_right(40, 100)).actions
    assert action.closed is None


def test_an_action_is_done_when_its_errors_are_gone(report):
    report(1, MISSED, new=mostly_right(40))
    [action] = report(2, MISSED, new=mostly_right(0)).actions
    assert (action.value, action.closed) == (0, date(2027, 1, 2))


def test_a_regressed_stratum_must_regain_the_old_score_even_under_a_new_baseline(report):
    header = "reference,prediction,region"
    old = table(("a,a,north", 100), ("b,b,south", 100), header=header)
    new = table(("a,a,north", 100), ("b,b,south", 60), ("b,a,south", 40), header=header)
    project = WITH_BASELINE + 'by = "region"'

    def of_stratum(made):
        [action] = [action for action in made.actions if action.goal.field]
        return action

    action = of_stratum(report(1, project, old=old, new=new))
    assert (action.goal.stratum, action.goal.bound, action.gain) == ("south", 1, pytest.approx(0.2))
    assert of_stratum(report(2, project, old=new)).closed is None


@pytest.mark.parametrize(("right", "proposed"), [(70, []), (55, ["weak"])])
def test_a_low_stratum_must_be_lower_than_chance_among_so_many(report, right, proposed):
    usual = [
        (f"a,{answer},s{n}", times) for n in range(30) for answer, times in [("a", 80), ("b", 20)]
    ]
    new = table(
        *usual, ("a,a,weak", right), ("a,b,weak", 100 - right), header="reference,prediction,shop"
    )
    actions = report(1, EVALUATION + 'by = "shop"', new=new).actions
    assert [action.goal.stratum for action in actions if action.goal.field] == proposed


def test_an_unclear_target_asks_for_examples_until_it_is_settled(report):
    project = EVALUATION + target("at_least = 0.92")
    assert "examples" in {a.goal.gauge for a in report(1, project, new=mostly_right(5)).actions}
    assert "examples" not in {a.goal.gauge for a in report(2, project, new=mostly_right(0)).actions}


def test_a_missed_target_with_no_kinds_of_error_gets_an_action(report):
    project = EVALUATION.replace("classification", "ratings") + target("at_least = 4.5", "mean")
    [action] = report(1, project, new=table(("3", 20), ("4", 20), header="rating")).actions
    assert (action.goal.bound, action.value, action.gain) == pytest.approx((4.5, 3.5, 1))


def test_the_team_reassigns_and_closes_a_proposed_action(report):
    [action] = report(1, MISSED, new=mostly_right(40)).actions
    changed = MISSED + f'[[action]]\nid = "{action.id}"\nowner = "data"\ndue = 2027-03-01\n'
    [moved] = report(2, changed).actions
    assert (str(moved.owner), moved.due, moved.title) == ("data", date(2027, 3, 1), action.title)
    assert report(3, changed + "done = true").actions[0].closed
    assert report(30, changed + "done = true").actions == []
    assert "no-such" in str(report(31, MISSED + '[[action]]\nid = "no-such"').notes[0])


def test_the_team_adds_its_own_with_a_goal(report):
    own = (
        EVALUATION
        + '[[action]]\ntitle = "Retrain"\n'
        + 'evaluation = "topics"\nmetric = "recall(label=b)"\nat_least = 0.9'
    )

    def retrain(day, wrong):
        return next(
            a
            for a in report(day, own, new=mostly_right(wrong)).actions
            if str(a.title) == "Retrain"
        )

    assert (retrain(1, 10).value, retrain(2, 10).opened, retrain(2, 10).closed) == (
        0.8,
        date(2027, 1, 1),
        None,
    )
    assert retrain(3, 5).closed == date(2027, 1, 3)


def test_the_actions_of_a_removed_evaluation_lapse(report):
    report(1, MISSED, new=mostly_right(40))
    renamed = report(2, MISSED.replace("topics", "intents"))
    assert [action.goal.evaluation for action in renamed.actions] == ["intents"]


@pytest.mark.parametrize("change", [("topics", "other"), ("accuracy", "macro_f1")])
def test_an_action_outlasts_a_report_that_does_not_measure_it(report, change):
    [opened] = report(1, MISSED, new=mostly_right(40)).actions
    assert opened.goal not in [action.goal for action in report(8, MISSED.replace(*change)).actions]
    [later] = report(22, MISSED).actions
    assert (later.id, later.due, later.overdue) == (opened.id, opened.due, True)


def test_a_score_that_must_fall_is_too_high(report):
    project = EVALUATION.replace("classification", "ratings") + target("at_most = 1", "mean")
    [action] = report(1, project, new=table(("3", 20), ("4", 20), header="score")).actions
    assert str(action.title) == "mean: scores too high"


def test_a_call_for_more_examples_agrees_with_the_dashboard(report):
    project = EVALUATION + target("at_least = 0.92")
    report(1, project, new=mostly_right(5))
    later = report(8, project, new=mostly_right(6))
    [action] = (action for action in later.actions if action.goal.gauge == "examples")
    assert action.bound == later.judgement.checks[0].decisive.needed != action.goal.bound
