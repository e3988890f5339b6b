import json
from xml.etree import ElementTree

import polars as pl
import pytest

from textgauge.core.errors import InputError
from textgauge.formats.labelling import labelled_rows, write_for_labelling
from textgauge.formats.load import load_side
from textgauge.formats.request import Reading
from textgauge.formats.tables import read_table

SUGGESTIONS = {
    "classification": ["退款", "=other"],
    "ner": [[{"start": 0, "end": 2, "label": "PER"}], []],
    "tagging": [["NR", "VV"], ["X", "X"]],
    "generation": [["好的"], ["two"]],
    "qa": [["张三", "他"], ["two"]],
    "ranking": [[{"document": "d1", "grade": 2.0}], [{"document": "007", "grade": 1.0}]],
    "ratings": [4.0, 2.5],
}


def items(task):
    frame = pl.DataFrame(
        {
            "id": ["007", "b", "c"],
            "text": ["张三退款", "=1+1 two", "not yet"],
            "suggestion": [*SUGGESTIONS[task], None],
            "confidence": [0.9, 0.5, None],
            "region": ["north", None, "south"],
            "label": ["from", "the", "log"],
        }
    )
    tokens = pl.Series([["张三", "退款"], ["=1+1", "two"], ["not", "yet"]])
    return frame.with_columns(tokens=tokens) if task == "tagging" else frame


def accept_in_label_studio(path):
    tasks = json.loads(path.read_text())
    for number, task in enumerate(tasks):
        task |= {"id": number, "annotations": task.pop("predictions", [])}
    path.write_text(json.dumps(tasks))


@pytest.mark.parametrize("suffix", [".xlsx", ".jsonl", ".json"])
@pytest.mark.parametrize("task", SUGGESTIONS)
def test_accepted_suggestions_come_back_and_blanks_do_not(task, suffix, tmp_path):
    path = tmp_path / f"batch{suffix}"
    write_for_labelling(task, items(task), path, labels=["退款", "=other"])
    if suffix == ".json":
        accept_in_label_studio(path)
    role = "prediction" if task == "ratings" else "reference"
    table = labelled_rows(task, read_table(path, role, Reading()))
    back = load_side(task, table, role, Reading())
    answers = back[role].to_list()
    if task == "classification" and suffix == ".jsonl":
        answers = [label for [label] in answers]
    assert answers[:2] == SUGGESTIONS[task]
    assert len(back) == (3 if (task, suffix) == ("ner", ".jsonl") else 2)
    assert back["id"].to_list()[:2] == ["007", "b"]
    assert back["text"][1] == "=1+1 two"
    assert back.fields["meta_label"][0] == "from"


def test_every_doccano_row_has_the_same_keys(tmp_path):
    write_for_labelling("ner", items("ner"), tmp_path / "a.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert len({tuple(row) for row in rows}) == 1
    assert rows[0]["label"] == [[0, 2, "PER"]]


def test_label_studios_layout_offers_the_labels_under_the_predictions_names(tmp_path):
    tasks, layout = write_for_labelling("ner", items("ner"), tmp_path / "a.json", labels=['<"&'])
    [prediction] = json.loads(tasks.read_text())[0]["predictions"]
    control = ElementTree.parse(layout).find("Labels")
    assert [label.get("value") for label in control] == ['<"&']
    assert prediction["score"] == 0.9
    assert prediction["result"][0]["from_name"] == control.get("name")
    assert prediction["result"][0]["value"]["text"] == "张三"


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match="Doccano"):
        write_for_labelling("ner", items("ner"), tmp_path / "a.txt")
