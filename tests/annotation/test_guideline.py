import pytest

from support.annotations import guideline, jsonl

GOOD = guideline("退款", "物流") + (
    '[[boundary]]\ntext = "货没到，退钱"\nruling = "退款"\nreason = "以诉求为准"\n'
)


def check(cli, text, *arguments, files=None):
    files = {"g.toml": text, **(files or {})}
    return cli("annotation", "check", "g.toml", *arguments, "--json", files=files)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030"])
def test_a_complete_guideline_passes(cli, encoding):
    done = check(cli, GOOD.replace("\n", "\r\n").encode(encoding))
    assert (done.status, done.json["problems"]) == (0, [])
    assert done.json["labels"]["退款"] == {"positive": 3, "negative": 3, "boundary cases": 1}


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"About 退款."', '" "', "label '退款' has no definition"),
        (', "退款 3"', "", "needs 3 different positive examples, and has 2"),
        ('"退款 3"', '"退款 ２"', "needs 3 different positive examples, and has 2"),
        ('["x", "y", "z"]', '"xyz"', "needs 3 different negative examples, and has 1"),
        ('"z"', '"退款 1"', "'退款 1' as both a positive and a negative"),
        ('ruling = "退款"', 'ruling = ""', "boundary case 1 (货没到，退钱) has no ruling"),
        ('reason = "以诉求为准"', "", "has no reason"),
        ('name = "物流"', 'name = "退款"', "'退款' is defined 2 times"),
        ("[[boundary]]", '[[boundary]]\nlabels = ["退款单"]', "Did you mean '退款'?"),
        (
            "[[boundary]]",
            '[[boundary]]\ntext = "货没到,退钱"\nruling = "物流"\nreason = "r"\n[[boundary]]',
            "was ruled otherwise",
        ),
        (GOOD, "", "there is no label"),
    ],
)
def test_each_gap_is_named(cli, old, new, says):
    done = check(cli, GOOD.replace(old, new, 1))
    [problem] = done.json["problems"]
    assert done.status == 1
    assert says in problem


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("name = “退款”", "straight quotes"),
        ("[label]\nname = 'a'", "Start each one with [[label]]"),
        ("[[label]]\npostive = []", "Did you mean 'positive'?"),
        ("[[label]]\nname = ['a']", "name is not text"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_file_that_cannot_be_read_is_bad_input(cli, text, says):
    done = check(cli, text)
    assert done.status == 2
    assert "g.toml" in done.err
    assert says in done.err


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("d.csv", "id,text,label,region\n1,a,退款,北\n2,b,投诉,南\n", []),
        ("d.csv", "id,text,reference,region\n1,a,退款,北\n2,b,投诉,南\n", []),
        ("d.csv", "item,rater,label\n1,a,退款\n1,b,投诉\n", []),
        ("d.csv", "item,a,b\n1,退款,退款\n2,投诉,物流\n", []),
        ("d.jsonl", jsonl([{"label": ["退款", "投诉"]}, {"label": ["退款"]}]), []),
        ("d.jsonl", jsonl([{"text": "ab", "label": [[0, 1, "退款"], [1, 2, "投诉"]]}]), []),
        ("d.conll", "a B-退款\nb O\n\nc B-投诉\nd I-投诉\n", []),
        ("d.conll", "a 退款\nb 物流\n\nc 投诉\n", ["--task", "tagging"]),
        (
            "d.csv",
            "id,label\n1,退款|投诉\n2,物流\n",
            ["--task", "classification", "--label-separator", "|"],
        ),
    ],
)
def test_a_label_that_only_the_data_has_is_named(cli, name, data, options):
    done = check(cli, GOOD, name, *options, files={name: data})
    [problem] = done.json["problems"]
    assert problem.startswith(f"{name}: 1 × '投诉', which the guideline does not define")
    assert done.json["labels"]["退款"]["in the data"] >= 1


def test_the_terminal_lists_the_problems(cli):
    done = cli("annotation", "check", "g.toml", files={"g.toml": "[[label]]\nname = '[red]'"})
    assert "g.toml has 3 problems" in done.out
    assert "- label '[red]' has no definition" in done.out
