import json
from pathlib import Path

import numpy as np
import pytest

import textgauge as tg
from support.annotations import fill, guideline, jsonl, records, rows_of

TEXTS = "id,text\n1,one\n2,two\n3,three\n"


def exported(cli, task, name, data, *options, output="out.jsonl"):
    files = {name: data, "texts.csv": TEXTS}
    done = cli(
        "annotation",
        "preannotate",
        task,
        name,
        "--meta",
        "texts.csv",
        "-o",
        output,
        *options,
        files=files,
    )
    assert done.status == 0, done.err
    return done


def suggestions(path="out.jsonl"):
    return [(row["text"], row["label"], row.get("confidence")) for row in records(path)]


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("p.csv", "id,a,b\n1,.9,.1\n2,.4,.6\n3,.7,.3\n", []),
        ("p.csv", "id,p_a,p_b\n1,.9,.1\n2,.4,.6\n3,.7,.3\n", []),
        ("p.csv", "id,label,confidence\n1,a,.9\n2,b,.6\n3,a,.7\n", []),
        ("p.csv", "id,预测,置信度\n1,a,90%\n2,b,60%\n3,a,70%\n", []),
        ("p.csv", "id,prediction,prob\n1,a,.1\n2,b,.6\n3,a,.3\n", []),
        (
            "p.csv",
            "id,score\n1,.1\n2,.6\n3,.3\n",
            ["--threshold=.5", "--positive-label=b", "--labels=a", "--labels=b"],
        ),
        ("p.csv", "0.9,0.1\n0.4,0.6\n0.7,0.3\n", ["--labels=a", "--labels=b"]),
        (
            "p.jsonl",
            jsonl({"label": x, "score": p} for x, p in [("a", 0.9), ("b", 0.6), ("a", 0.7)]),
            [],
        ),
        (
            "p.jsonl",
            jsonl(
                {"scores": {"a": np.log(p) + 3, "b": np.log(1 - p) + 3}} for p in (0.9, 0.4, 0.7)
            ),
            [],
        ),
    ],
)
def test_the_least_confident_come_first(cli, name, data, options):
    exported(cli, "classification", name, data, *options)
    assert suggestions() == [("two", ["b"], 0.6), ("three", ["a"], 0.7), ("one", ["a"], 0.9)]


def test_labels_may_be_numbers(cli):
    exported(cli, "classification", "p.csv", "id,prediction\n1,2\n2,0\n3,1\n")
    assert [row[1] for row in suggestions()] == [["2"], ["0"], ["1"]]


def test_a_low_confidence_among_several_classes_is_taken_as_it_is(cli):
    exported(cli, "classification", "p.csv", "label,score\na,.9\nb,.35\nc,.5\n", "--limit", 2)
    assert suggestions() == [("two", ["b"], 0.35), ("three", ["c"], 0.5)]


def test_several_labels_are_as_sure_as_the_closest_call(cli):
    data = "id,p_a,p_b,p_c\n1,.9,.8,.1\n2,.99,.45,0\n3,.3,0,0\n"
    exported(cli, "classification", "p.csv", data, "--threshold", 0.5)
    assert suggestions() == [("two", ["a"], 0.55), ("three", [], 0.7), ("one", ["a", "b"], 0.8)]


def test_rules_vote_and_more_votes_are_surer(tmp_path):
    votes = np.array([[1, 1, 1], [-1, -1, -1], [0, 1, -1], [0, -1, -1], [1, 1, 0]])
    path, texts = tmp_path / "out.jsonl", {"text": list("vwxyz")}
    tg.preannotate("classification", votes, path, meta=texts, format="snorkel", labels=["a", "b"])
    assert suggestions(path) == [
        ("x", [], 0.5),
        ("w", [], None),
        ("z", ["b"], 0.6),
        ("y", ["a"], 0.666667),
        ("v", ["b"], 0.8),
    ]
    with pytest.raises(tg.InputError, match="votes for 2, and there are 2 labels"):
        tg.preannotate(
            "classification", votes + 1, path, format="snorkel", labels=["a", "b"], replace=True
        )
    for matrix in (votes, votes.clip(max=0) * [1, 1, -2]):
        with pytest.raises(tg.InputError, match="--format snorkel"):
            tg.preannotate("classification", matrix, path, meta=texts, replace=True)


@pytest.mark.parametrize("given", [np.array([[0.2, 0.8], [0.5, 0.5]]), np.array([1, -1])])
def test_where_the_label_model_abstains_nothing_is_suggested(tmp_path, given):
    path = tmp_path / "out.jsonl"
    tg.preannotate("classification", given, path, meta={"text": ["x", "y"]}, labels=["a", "b"])
    assert [row[:2] for row in suggestions(path)] == [("y", []), ("x", ["b"])]


def test_a_text_is_as_sure_as_its_least_sure_entity(cli):
    def entity(start, end, score):
        return {"entity_group": "X", "word": "w", "start": start, "end": end, "score": score}

    found = [[entity(0, 3, 0.8)], [], [entity(0, 3, 0.99), entity(2, 5, 0.6)]]
    data = jsonl({"id": n, "entities": own} for n, own in enumerate(found, 1))
    said = exported(cli, "ner", "p.jsonl", data).out
    assert "Doccano drops" in said
    assert "1 answer has no confidence" in said
    assert suggestions() == [
        ("three", [[0, 3, "X"], [2, 5, "X"]], 0.6),
        ("one", [[0, 3, "X"]], 0.8),
        ("two", [], None),
    ]


@pytest.mark.parametrize("given", [{"X": ["w"]}, ["O", "B-X", "O"], [[1, 2, "X"]]])
def test_entities_are_placed_in_texts_that_stand_apart(cli, given):
    exported(cli, "ner", "p.jsonl", jsonl([{"id": 2, "prediction": given}]))
    assert suggestions() == [("two", [[1, 2, "X"]], None)]


def test_a_column_called_confidence_beats_one_called_score(cli):
    exported(cli, "classification", "p.csv", "label,score,confidence\na,5,.3\nb,4,.9\nc,1,.5\n")
    assert [row[2] for row in suggestions()] == [0.3, 0.5, 0.9]


def test_a_confidence_that_is_no_number_is_none(cli):
    exported(cli, "generation", "p.csv", "output,confidence\na,inf\nb,nan\nc,.5\n")
    assert [row[2] for row in suggestions()] == [0.5, None, None]


def test_doccano_gets_a_file_whose_encoding_it_cannot_mistake(tmp_path):
    tg.preannotate("classification", ["退款"], path := tmp_path / "o.jsonl", meta=["退钱😀"])
    assert path.read_bytes().isascii()
    assert suggestions(path) == [("退钱😀", ["退款"], None)]


def test_tags_go_to_label_studio_as_spans_with_every_label_in_its_layout(cli):
    files = {"p.conll": "in O\nNew B-LOC\nYork I-LOC\n", "g.toml": guideline("PER")}
    command = [
        "annotation",
        "preannotate",
        "ner",
        "p.conll",
        "--guideline",
        "g.toml",
        "-o",
        "t.json",
    ]
    assert "no confidence was found" in cli(*command, files=files).out
    [task] = json.loads(Path("t.json").read_text())
    [mark] = task["predictions"][0]["result"]
    assert mark["value"] == {"start": 3, "end": 11, "text": "New York", "labels": ["LOC"]}
    assert all(f'value="{label}"' in Path("t.xml").read_text() for label in ("PER", "LOC"))
    Path("t.json").unlink()
    assert "t.xml: it exists already" in cli(*command).err


@pytest.mark.parametrize(
    ("task", "name", "data", "column", "suggested"),
    [
        (
            "generation",
            "p.csv",
            "id,output,confidence\n1,x,.9\n2,y,.2\n3,,\n",
            "reference",
            [None, "y", "x"],
        ),
        (
            "qa",
            "p.csv",
            "id,prediction,score\n1,x,.9\n2,y,.2\n3,z,.5\n",
            "reference",
            ["y", "z", "x"],
        ),
        ("ratings", "p.csv", "id,rating\n1,4\n2,2.5\n", "rating", ["4", "2.5"]),
        ("ranking", "p.run", "1 Q0 d1 1 2 r\n1 Q0 d2 2 1 r\n", "reference", ['{"d1": 1, "d2": 1}']),
        (
            "tagging",
            "p.jsonl",
            jsonl([{"id": 1, "tokens": ["one"], "tags": ["NUM"]}]),
            "reference",
            ["NUM"],
        ),
    ],
)
def test_every_task(cli, task, name, data, column, suggested):
    exported(cli, task, name, data, output="out.xlsx")
    assert rows_of("out.xlsx")[column].to_list() == suggested


def test_two_corrected_sheets_are_read_as_two_annotators(cli):
    for name, label in (("a.xlsx", "x"), ("b.xlsx", "y")):
        exported(cli, "classification", "p.csv", "id,x,y\n1,.9,.1\n2,.4,.6\n3,.7,.3\n", output=name)
        fill(name, "reference", lambda row, label=label: label if row["id"] == "2" else "x")
    assert tg.disagreements("a.xlsx", "b.xlsx", output="d.csv").n == 1


def test_without_ids_each_item_keeps_its_row(cli):
    cli(
        "annotation",
        "preannotate",
        "classification",
        "p.csv",
        "-o",
        "out.jsonl",
        files={"p.csv": "text,label,score\nx,a,.9\ny,a,.6\n"},
    )
    assert [row["row"] for row in records("out.jsonl")] == [2, 1]


def test_without_texts_the_remedy_is_named(cli):
    done = cli(
        "annotation",
        "preannotate",
        "classification",
        "p.csv",
        "-o",
        "o.jsonl",
        files={"p.csv": "id,label\n1,a\n"},
    )
    assert "--meta" in done.err
