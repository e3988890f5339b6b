import json
from pathlib import Path

import polars as pl
import pytest

import textgauge as tg
from support.annotations import fill, guideline, jsonl, records, rows_of
from textgauge.annotation.double import is_drawn


def items(count):
    ids = [f"i{n}" for n in range(count)]
    return pl.DataFrame({"id": ids, "text": [f"text {one}" for one in ids], "label": "a"})


def drawn(tmp_path, frame, **options):
    tg.double_sample("classification", frame, tmp_path / "s.jsonl", replace=True, **options)
    return {row["text"] for row in records(tmp_path / "s.jsonl")}


@pytest.mark.parametrize("columns", [["id", "text"], ["text"]])
def test_the_sample_is_stable_as_the_data_grows_or_is_sorted(tmp_path, columns):
    small, large = items(2000).select(columns), items(10_000).select(columns)
    first, later = drawn(tmp_path, small), drawn(tmp_path, large.reverse())
    assert first == later & set(small["text"])
    assert 430 < len(later) < 570
    assert first < drawn(tmp_path, small, share=0.1)
    assert len(first & drawn(tmp_path, small, seed=1)) < 20


def test_the_lots_never_change():
    keys = pl.Series([f"i{n}" for n in range(100)])
    assert is_drawn(keys, 0.05, 0).nonzero()[0].tolist() == [52, 62, 65, 85]
    assert is_drawn(keys, 1, 0).all()


def test_the_second_annotator_works_blind_and_agree_reads_the_sheet(cli):
    items(400).with_columns(hint=pl.lit("surely a")).write_csv("first.csv")
    arguments = ["classification", "first.csv", "-o", "second.xlsx", "--guideline", "g.toml"]
    done = cli("annotation", "sample", *arguments, "--json", files={"g.toml": guideline("a", "b")})
    assert rows_of("second.xlsx").columns == ["id", "text", "reference"]
    assert rows_of("second.xlsx")["reference"].count() == 0
    fill("second.xlsx", "reference", lambda row: "a")
    agreement = tg.agree("first.csv", "second.xlsx", metrics="agreement")
    assert (agreement.n, agreement["agreement"].value) == (done.json["n"], 1)
    assert "exists already" in cli("annotation", "sample", *arguments).err
    assert rows_of("second.xlsx")["reference"].count() == done.json["n"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("d.txt", "北京很大\n"),
        ("d.conll", "北 B-LOC\n京 I-LOC\n很 O\n大 O\n"),
        ("d.jsonl", jsonl([{"tokens": list("北京很大"), "ner_tags": ["O"] * 4}])),
        ("d.json", json.dumps([{"id": 1, "data": {"text": "北京很大"}, "annotations": []}])),
    ],
)
def test_items_come_in_any_form(cli, name, data):
    cli("annotation", "sample", "ner", name, "-o", "s.json", "--share", 1, files={name: data})
    [task] = json.loads(Path("s.json").read_text(encoding="utf-8"))
    assert task["data"]["text"] == "北京很大"
    assert "predictions" not in task


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        ("id,text\n1,a\n", ["--share", 5], "like 0.05"),
        ("id,text\n1,a\n", [], "none of the 1 items"),
        ("id,text\n1,a\n1,b\n", [], "line 3: the id '1' already stands"),
        ("id,words\n1,a\n", ["--share", 1], "--text-column"),
        ("id,text\n1,a\n", ["-o", "d.csv", "--replace"], "one of the inputs"),
    ],
)
def test_bad_input(cli, data, options, says):
    arguments = ["classification", "d.csv", "-o", "s.csv", *options]
    done = cli("annotation", "sample", *arguments, files={"d.csv": data})
    assert (done.status, Path("s.csv").exists()) == (2, False)
    assert says in done.err
