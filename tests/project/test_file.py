import pytest

import textgauge as tg
from support.projects import EVALUATION, mostly_right, table, target, write
from textgauge.project.file import read_project

GOOD = EVALUATION + target("at_least = 0.8")


@pytest.mark.parametrize(
    ("project", "says"),
    [
        (
            EVALUATION + target("at_leats = 0.8"),
            "[[target]] number 1: there is no key 'at_leats'. Did you mean 'at_least'",
        ),
        (
            EVALUATION + "id_colum = 1",
            "[evaluation.topics]: there is no key 'id_colum'. Did you mean 'id_column'",
        ),
        (GOOD.replace("[[target]]", "[[targets]]"), "Did you mean 'target'"),
        (GOOD.replace("[[target]]", "[target]"), "Start each one with [[target]]"),
        (GOOD.replace("[evaluation.topics]", "[evaluation]"), "[evaluation.NAME]"),
        (GOOD.replace("[evaluation.topics]", "[[evaluation]]"), "[evaluation.NAME]"),
        ("", "[evaluation.NAME]"),
        (GOOD.replace("[[target]]", ""), "It belongs under [[target]]"),
        (GOOD + 'language = "zh"', "It belongs at the top"),
        (GOOD.replace("candidate", "prediction"), "Did you mean 'candidate'"),
        (GOOD.replace("new.csv", ""), "candidate cannot be ''"),
        (GOOD.replace("0.8", ""), "Give each key a value"),
        (GOOD.replace(".topics", ".条款"), '[evaluation."条款"]'),
        (GOOD + '[mail]\nto = "Search, Team <a@example.com>"', "is not one address"),
        (GOOD + '[mail]\nto = "=?utf-8?q?=0ACc:?= <a@example.com>"', "is not one address"),
        (GOOD + '[mail]\nto = "a@example.com; b@example.com"', "is not one address"),
        (GOOD + '[mail]\nto = "a@example.com\\nSubject: x"', "is not one address"),
        ('path = "elsewhere"' + GOOD, "there is no key 'path'"),
        ('language = "fr"' + GOOD, "language cannot be 'fr'"),
        ("title = 3" + GOOD, "title: this is not text"),
        (GOOD.replace('candidate = "new.csv"', ""), "[evaluation.topics]: candidate is missing"),
        (GOOD.replace("classification", "clasification"), "Did you mean 'classification'"),
        (GOOD.replace('"classification"', "“classification”"), "line 3"),
        (EVALUATION + "confidence = 95", "the confidence cannot be 95"),
        (EVALUATION + 'threshold = "high"', "threshold cannot be 'high'"),
        (EVALUATION + "require_study = true", "require_study needs a study"),
        (GOOD + target(""), "[[target]] number 2: it has no bound"),
        (EVALUATION + target('at_least = "80%"'), "at_least cannot be '80%'"),
        (EVALUATION + target("at_least = true"), "at_least cannot be True"),
        (EVALUATION + target("at_least = nan"), "at_least cannot be nan"),
        (EVALUATION + target("max_drop = -0.1"), "max_drop cannot be -0.1"),
        (EVALUATION + target("at_least = 0.9\nat_most = 0.1"), "at_least is above at_most"),
        (EVALUATION + target("max_drop = 0.1"), "max_drop needs a baseline"),
        (EVALUATION + target("at_least = 0.8", evaluation="topic"), "Did you mean 'topics'"),
        (GOOD + '[[action]]\nowner = "x"', "[[action]] number 1: it has no title"),
        (GOOD + '[[action]]\ntitle = "x"\nat_least = 0.9', "its goal is unclear"),
        (
            GOOD + '[mail]\nto = "a@example.com"\npassword = "x"',
            "[mail]: there is no key 'password'",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, project, says):
    with pytest.raises(tg.InputError) as caught:
        read_project(write(tmp_path, project))
    assert says in str(caught.value)
    assert "textgauge.toml" in str(caught.value)


def test_a_missing_file_points_to_init(cli):
    done = cli("gate")
    assert done.status == 2
    assert "textgauge init" in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_file_may_be_saved_by_notepad(tmp_path, encoding):
    path = tmp_path / "textgauge.toml"
    path.write_text('owner = "算法组"' + GOOD, encoding, newline="\r\n")
    assert str(read_project(path).owner) == "算法组"


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "own.py").write_text(
        "def same(prediction, reference): return prediction == reference"
    )
    write(tmp_path, EVALUATION + target("at_least = 0.8", "own.py:same"), new=mostly_right(5))
    assert tg.gate(tmp_path).targets[0].standing.score.value == pytest.approx(0.95)


def test_options_of_score_are_keys(tmp_path):
    options = 'prediction_column = "ours"\nreference_column = "theirs"\n'
    options += "ignore_case = true\nconfidence = 0.5"
    new = table(("A,a", 45), ("b,b", 45), ("b,a", 10), header="theirs,ours")
    gate = tg.gate(write(tmp_path, EVALUATION + options + target("at_least = 0.87"), new=new))
    assert gate.verdict == "pass"
