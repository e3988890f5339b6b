import csv
import json

import openpyxl
import polars as pl
import pytest

from textgauge.core.errors import InputError
from textgauge.formats.sheets import write_table

TEXTS = ["=1+1", "{=A1}", "007", "https://example.org", "<r>甲</r>", "a\nb", "-1", "@x", "_x0041_"]


def test_a_workbook_keeps_text_as_text(tmp_path):
    write_table(pl.DataFrame({"=name": TEXTS}), tmp_path / "t.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active]
    assert {cell.data_type for cell in cells} == {"s"}
    assert not any(cell.hyperlink for cell in cells)
    assert pl.read_excel(tmp_path / "t.xlsx")["=name"].to_list() == TEXTS


def test_csv_disarms_formulas_but_not_numbers(tmp_path):
    frame = pl.DataFrame({"=name": ["=1+1", " @x", "-1", "甲"], "n": [-1, 2, 3, None]})
    write_table(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=name", "n"], ["'=1+1", "-1"], ["' @x", "2"], ["-1", "3"], ["甲", ""]]


def test_lists_stay_lists_in_json_lines_and_become_json_in_a_sheet(tmp_path):
    frame = pl.DataFrame({"tags": [["甲", "b"], None], "score": [float("nan"), 0.5]})
    write_table(frame, tmp_path / "t.jsonl")
    write_table(frame, tmp_path / "t.xlsx")
    first = (tmp_path / "t.jsonl").read_text(encoding="utf-8").splitlines()[0]
    assert json.loads(first)["tags"] == ["甲", "b"]
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values)[1:] == [('["甲", "b"]', "nan"), (None, 0.5)]


def test_drop_downs_and_a_guide(tmp_path):
    frame = pl.DataFrame({"text": ["x", "y"], "score": None, "label": None})
    choices = {"score": [1, 2, 3], "label": ["a, b", "=c"]}
    write_table(frame, tmp_path / "t.xlsx", choices=choices, guide=["Read this."])
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    rules = {str(rule.sqref): rule.formula1 for rule in book.active.data_validations.dataValidation}
    assert rules == {"B2:B3": '"1,2,3"', "C2:C3": "choices2!$A$1:$A$2"}
    assert list(book["choices2"].values) == [("a, b",), ("=c",)]
    assert book["guide"]["A1"].value == "Read this."


def test_a_refused_table_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match="text of row 2 is longer"):
        write_table(pl.DataFrame({"text": ["x", "x" * 40_000]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "says"), [("t.doc", "which format"), ("file/t.csv", "written")])
def test_a_bad_path_is_named(tmp_path, name, says):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=says):
        write_table(pl.DataFrame({"a": [1]}), tmp_path / name)
