from xml.etree import ElementTree

import pytest

import textgauge as tg
from support.projects import EVALUATION, WITH_BASELINE, mostly_right, table, target, write


@pytest.mark.parametrize(
    ("bounds", "light", "verdict", "status"),
    [
        # Wilson's interval for 95 of 100 is [0.888, 0.978].
        ("at_least = 0.888", "green", "pass", 0),
        ("at_least = 0.889", "amber", "inconclusive", 3),
        ("at_least = 0.978", "amber", "inconclusive", 3),
        ("at_least = 0.979", "red", "fail", 1),
        ("at_most = 0.979", "green", "pass", 0),
        ("at_most = 0.888", "red", "fail", 1),
        ("at_least = 0.5\nat_most = 0.6", "red", "fail", 1),
        ('at_least = 0.95\ndecide = "value"', "green", "pass", 0),
        ('at_least = 0.951\ndecide = "value"', "red", "fail", 1),
    ],
)
def test_a_light_goes_by_the_whole_interval(cli, tmp_path, bounds, light, verdict, status):
    write(tmp_path, EVALUATION + target(bounds), new=mostly_right(5))
    done = cli("gate", "--json")
    assert (done.json["targets"][0]["light"], done.json["verdict"], done.status) == (
        light,
        verdict,
        status,
    )
    assert light in cli("gate").out


def test_red_outweighs_amber_and_targets_keep_their_order(tmp_path):
    targets = "".join(target(f"at_least = {bound}") for bound in (0.94, 0.5, 0.99))
    gate = tg.gate(write(tmp_path, EVALUATION + targets, new=mostly_right(5)))
    assert [check.light for check in gate.targets] == ["amber", "green", "red"]
    assert gate.verdict == "fail"


@pytest.mark.parametrize(("wrong", "light"), [(10, "green"), (30, "amber"), (90, "red")])
def test_max_drop_goes_by_the_paired_interval(tmp_path, wrong, light):
    project = WITH_BASELINE + target("max_drop = 0.02")
    path = write(tmp_path, project, old=mostly_right(10, 1000), new=mostly_right(wrong, 1000))
    [check] = tg.gate(path).targets
    expected = tg.compare("classification", tmp_path / "old.csv", tmp_path / "new.csv")["accuracy"]
    assert (check.light, check.decisive.low, check.decisive.high) == (
        light,
        expected.low,
        expected.high,
    )


@pytest.mark.parametrize(
    ("baseline", "candidate", "light"), [("old", "new", "red"), ("new", "old", "green")]
)
def test_a_rise_of_an_error_rate_is_its_drop(tmp_path, baseline, candidate, light):
    project = '[evaluation.topics]\ntask = "generation"\n'
    project += f'baseline = "{baseline}.csv"\ncandidate = "{candidate}.csv"'
    old, new = table(("a b,a b", 90), ("a b,a c", 10)), table(("a b,a b", 40), ("a b,a c", 60))
    path = write(tmp_path, project + target("max_drop = 0.01", "wer"), old=old, new=new)
    assert tg.gate(path).targets[0].light == light


def test_a_target_can_hold_in_each_stratum(tmp_path):
    new = table(
        ("a,a,north", 900),
        ("b,b,south", 50),
        ("b,a,south", 50),
        header="reference,prediction,region",
    )
    targets = target("at_least = 0.9") + target('at_least = 0.9\neach = "region"')
    gate = tg.gate(write(tmp_path, EVALUATION + targets, new=new))
    assert [check.light for check in gate.targets] == ["green", "red"]
    assert "Where region is south: misses the target by 0.400." in repr(gate)


@pytest.mark.parametrize("decide", ["interval", "value"])
@pytest.mark.parametrize("bound", ["at_least = 0", "at_most = 1", "max_drop = 1"])
def test_an_undefined_score_never_passes(tmp_path, decide, bound):
    never_b = table(("a,a", 50), ("b,a", 50))
    project = WITH_BASELINE + target(f'{bound}\ndecide = "{decide}"', "precision(label=b)")
    gate = tg.gate(write(tmp_path, project, old=mostly_right(5), new=never_b))
    assert gate.verdict == "inconclusive"
    assert "no prediction to judge" in repr(gate)


def test_a_score_with_no_interval_is_amber(tmp_path):
    path = write(
        tmp_path, EVALUATION + target("at_least = 0.1", "macro_f1"), new=mostly_right(1, 6)
    )
    assert "at least 10 independent units" in str(tg.gate(path).targets[0].decisive.reason)
    assert tg.gate(path).verdict == "inconclusive"


def test_the_sample_size_named_would_settle_it(tmp_path):
    project = EVALUATION + target("at_least = 0.92")
    needed = tg.gate(write(tmp_path, project, new=mostly_right(5))).targets[0].decisive.needed
    assert tg.gate(write(tmp_path, project, new=mostly_right(needed // 20, needed)))
    assert not tg.gate(write(tmp_path, project, new=mostly_right(needed // 160, needed // 8)))


@pytest.mark.parametrize(
    ("targets", "says"),
    [
        (target("at_least = 0.8", "f1(label=bb)"), "Did you mean 'b'"),
        (target("at_least = 0.8", "acuracy"), "Did you mean 'accuracy'"),
        (target("at_least = 80"), "at_least = 80 is off the scale"),
        (target("at_most = 20"), "at_most = 20 is off the scale"),
        (target("max_drop = 2"), "max_drop = 2 is off the scale"),
        (target('at_least = 0.8\neach = "regoin"'), "there is no field 'regoin'"),
        ("", "there is no target"),
    ],
)
def test_a_target_that_means_nothing_is_bad_input(cli, tmp_path, targets, says):
    write(tmp_path, WITH_BASELINE + targets, old=mostly_right(5), new=mostly_right(5))
    done = cli("gate")
    assert (done.status, done.out) == (2, "")
    assert says in done.err


def test_a_share_as_the_bound_of_a_percentage_is_pointed_out(tmp_path):
    project = EVALUATION.replace("classification", "generation") + target("at_least = 0.3", "chrf")
    notes = tg.gate(write(tmp_path, project, new=mostly_right(5))).to_dict()["notes"]
    assert any("meant to be 30?" in note for note in notes)


@pytest.mark.parametrize(
    ("metric", "bounds", "says"),
    [
        ("chrf", "at_least = 0.9", "meant to be 90?"),
        ("wer", "at_most = 15", "meant to be 0.15?"),
        ("wer", "max_drop = 2", "meant to be 0.02?"),
        ("exact_match", "max_drop = 1", "meant to be 0.01?"),
        ("wer", "at_least = 0.1", "Use at_most"),
        ("exact_match", "at_most = 0.9\nmax_drop = 0.9", "mean(better=lower)"),
    ],
)
def test_a_slip_of_scale_or_direction_does_not_pass(tmp_path, metric, bounds, says):
    project = WITH_BASELINE.replace("classification", "generation") + target(bounds, metric)
    with pytest.raises(tg.InputError) as caught:
        tg.gate(write(tmp_path, project, old=mostly_right(5), new=mostly_right(40)))
    assert says in str(caught.value)


def test_an_error_rate_may_be_bounded_above_one(tmp_path):
    project = EVALUATION.replace("classification", "generation") + target("at_most = 1.5", "wer")
    assert tg.gate(write(tmp_path, project, new=mostly_right(40)))


def test_ratings_count_though_the_baseline_has_none_beside_them(tmp_path):
    header = "id,score,region"
    old = table(*((f"{n},{'' if n % 2 else 4},{n % 4 // 2}", 1) for n in range(80)), header=header)
    new = table(*((f"{n},{1 if n % 2 else 5},{n % 4 // 2}", 1) for n in range(80)), header=header)
    project = WITH_BASELINE.replace("classification", "ratings")
    project += target('at_least = 4\neach = "region"', "mean")
    path = write(tmp_path, project, old=old, new=new)
    [check] = tg.gate(path).targets
    assert {(c.value, c.light) for c in check.conditions} == {(3, "red")}
    assert check.standing.difference.value == 1
    assert tg.build_report(path, output=tmp_path / "report.html").verdict == "fail"


def test_a_remedy_names_the_key_for_its_option(tmp_path):
    path = write(tmp_path, EVALUATION + target("at_least = 0.8"), new=table(("a,A", 9), ("b,B", 9)))
    with pytest.raises(tg.InputError, match="here the key ignore_case"):
        tg.gate(path)


def test_junit_fails_on_all_but_green(cli, tmp_path):
    targets = "".join(target(f"at_least = {bound}") for bound in (0.5, 0.94, 0.99))
    write(tmp_path, EVALUATION + targets, new=mostly_right(5))
    assert cli("gate", "--junit", "out/gate.xml").status == 1
    [suite] = ElementTree.parse(tmp_path / "out/gate.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert [[failure.get("type") for failure in case] for case in suite] == [[], ["amber"], ["red"]]


def test_users_text_stays_text_in_junit_and_markdown(tmp_path):
    region = "<b>|@all [x](http://example.com)\x1b"
    new = table((f"b,a,{region}", 30), ("a,a,north", 30), header="reference,prediction,region")
    path = write(tmp_path, EVALUATION + target('at_least = 0.5\neach = "region"'), new=new)
    tg.gate(path, junit=tmp_path / "gate.xml", markdown=tmp_path / "gate.md")
    assert "<b>|@all" in ElementTree.parse(tmp_path / "gate.xml").find(".//failure").get("message")
    summary = (tmp_path / "gate.md").read_text("utf-8")
    assert r"\<b\>\|@" in summary
    assert not any(live in summary for live in ("@all", "http://", "[x]"))


def test_the_pytest_form_fails_with_the_reason(tmp_path):
    passing = tg.gate(write(tmp_path, EVALUATION + target("at_least = 0.8"), new=mostly_right(5)))
    passing.assert_passes()
    unclear = tg.gate(write(tmp_path, EVALUATION + target("at_least = 0.94")))
    assert passing
    assert not unclear
    with pytest.raises(AssertionError, match="Too near the target"):
        unclear.assert_passes()
