import tomllib
from pathlib import Path

import polars as pl

import textgauge as tg
from support.annotations import guideline, jsonl

AWKWARD = 'a "quote", a \\, a\nbreak, \x7f and 😀'


def proposals(path="b.toml"):
    return tomllib.loads(Path(path).read_text(encoding="utf-8"))["boundary"]


def mistakes(*groups):
    rows = [
        (f"{right}{wrong}{n}", right, wrong) for right, wrong, count in groups for n in range(count)
    ]
    return pl.DataFrame(rows, ["text", "reference", "prediction"], orient="row")


def test_common_confusions_get_more_turns_and_rare_ones_get_one(tmp_path):
    data = mistakes(("a", "a", 50), ("a", "c", 4), ("a", "b", 18), ("b", "a", 18))
    done = tg.boundary_cases("classification", data, tmp_path / "b.toml", limit=4)
    assert done.counts == {
        "a / b": {"bad cases": 36, "proposed": 3},
        "a / c": {"bad cases": 4, "proposed": 1},
    }
    assert proposals(tmp_path / "b.toml")[0]["evidence"] == "reference: a | prediction: b"


def test_a_proposal_fails_the_check_until_it_is_ruled_and_is_not_made_again(cli):
    rows = [
        {"text": text, "reference": "a", "prediction": "b"} for text in (AWKWARD, AWKWARD, "a 1")
    ]
    files = {"p.jsonl": jsonl(rows), "g.toml": guideline("a", "b")}
    command = ["annotation", "boundary", "classification", "p.jsonl", "--guideline", "g.toml"]
    cli(*command, "-o", "b.toml", files=files)
    assert [case["text"] for case in proposals()] == [AWKWARD]
    revised = files["g.toml"] + Path("b.toml").read_text(encoding="utf-8")
    assert (
        "no ruling and no reason"
        in cli("annotation", "check", "g.toml", files={"g.toml": revised}).out
    )
    assert (
        cli(
            "annotation", "check", "g.toml", files={"g.toml": revised.replace('= ""', '= "a"')}
        ).status
        == 0
    )
    assert "Nothing is new among 3 bad cases" in cli(*command, "-o", "again.toml").out
    assert "one of the inputs" in cli(*command, "-o", "g.toml", "--replace").err


def test_only_the_last_fortnight_counts(cli):
    times = ["2027-01-01 10:00", "2027-01-20 10:00", "2027-01-31 10:00"]
    mistakes(("a", "b", 2), ("a", "a", 1)).with_columns(时间=pl.Series(times)).write_csv("p.csv")
    command = ["annotation", "boundary", "classification", "p.csv", "-o", "b.toml", "--replace"]
    assert "14 days up to 2027-01-31" in cli(*command).out
    assert [case["text"] for case in proposals()] == ["ab1"]
    cli(*command, "--days", 60)
    assert len(proposals()) == 2
    assert "among 0 bad cases" in cli(*command, "--days", 1).out


def test_entities_that_regressed(cli):
    def tagged(*tags):
        return "".join(
            f"北 {first}\n京 {second}\n{n} O\n\n" for n, (first, second) in enumerate(tags)
        )

    right, short = ("B-LOC", "I-LOC"), ("B-LOC", "O")
    files = {
        "r.conll": tagged(right, right),
        "old.conll": tagged(short, right),
        "new.conll": tagged(short, short),
    }
    arguments = ["ner", "new.conll", "-r", "r.conll", "--baseline", "old.conll", "-o", "b.toml"]
    cli("annotation", "boundary", *arguments, files=files)
    [case] = proposals()
    assert (case["text"], case["labels"]) == ("北京1", ["LOC"])
    assert case["evidence"] == "reference: 北京 [LOC 0-2] | prediction: 北 [LOC 0-1]"
