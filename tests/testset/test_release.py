from pathlib import Path

import polars as pl
import pytest

import textgauge as tg


def frame(*rows, columns="id text label"):
    return pl.DataFrame(rows, schema=columns.split(), orient="row")


def kinds(changes):
    return sorted((change.kind, change.id) for change in changes.changes)


def test_diff_names_what_was_added_removed_relabelled_and_reworded(kept, cli):
    kept.release("v1", frame(("1", "x", "a"), ("2", "y", "b"), ("3", "z", "a"), ("5", "u", "a")))
    kept.release("v2", frame(("4", "w", "b"), ("2", "y", "a"), ("1", "x", "a"), ("5", "v", "a")))
    expected = [("added", "4"), ("relabelled", "2"), ("removed", "3"), ("reworded", "5")]
    assert kinds(kept.diff()) == expected
    shown = cli("testset", "diff", "set", "v1", "v2").out
    assert "v1 to v2: 1 added, 1 removed, 1 relabelled, 1 reworded" in shown
    listed = cli("testset", "list", "set", "--json").json["versions"]
    assert [(v["name"], v["parent"], v["added"]) for v in listed] == [
        ("v1", None, 4),
        ("v2", "v1", 1),
    ]


def test_cases_without_ids_are_known_by_their_texts(kept):
    kept.release("v1", frame(("x", "a"), ("x", "a"), ("y", "b"), columns="text label"))
    kept.release("v2", frame(("y", "a"), ("x", "a"), columns="text label"))
    assert [change.kind for change in kept.diff().changes] == ["relabelled", "removed"]


def test_the_order_of_spans_and_labels_is_no_change(kept):
    kept.release("v1", [{"id": 1, "text": "xy", "label": [[0, 1, "A"], [1, 2, "B"]]}])
    kept.release("v2", [{"id": 1, "text": "xy", "label": [[1, 2, "B"], [0, 1, "A"]]}])
    assert not kept.diff().changes


def test_labels_are_added_and_corrected_and_fields_stay(kept):
    kept.release("v1", frame(("1", "x", "a", 7), ("2", "y", "b", 8), columns="id text label zone"))
    labels = frame(("3", "z", "c"), ("1", "x", "b"), ("4", "w", " "), columns="id text reference")
    preview = kept.release("v2", labels, add=True, preview=True)
    assert kinds(preview.changes) == [("added", "3"), ("relabelled", "1")]
    assert kept.verify().versions == ("v1",)
    notes = list(map(str, kept.release("v2", labels, add=True).notes))
    assert notes == ["1 label is new to the set: 'c'", "1 row has no label and is left out"]
    assert kept.cases().rows() == [("1", "x", "b", 7), ("2", "y", "b", 8), ("3", "z", "c", None)]


def test_several_labels_join_a_set_of_single_ones(kept):
    kept.release("v1", frame(("1", "x", "a")))
    released = kept.release("v2", [{"id": 2, "text": "y", "label": ["a", "b"]}], add=True)
    assert kinds(released.changes) == [("added", "2")]
    assert kept.cases()["reference"].to_list() == [["a"], ["a", "b"]]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (frame(("1", "another text", "a")), "in the set it has 'x'"),
        (frame(("2", "y", "A")), "letter case"),
        (frame(("2", "y", "")), "no row has been labelled"),
        ([{"id": 2, "label": "a"}], "'2' is new to the set, but has no text"),
        (["b"], "neither ids nor texts"),
    ],
)
def test_labels_that_would_spoil_the_set_are_refused(kept, labels, message):
    kept.release("v1", frame(("1", "x", "a")))
    with pytest.raises(tg.InputError, match=message):
        kept.release("v2", labels, add=True)


@pytest.mark.parametrize(
    ("conll", "text", "span", "tags"),
    [
        ("EU B-ORG\nsays O\n\n", "In New York, too", [3, 11], "O B-X I-X O O"),
        ("北 B-LOC\n京 E-LOC\n\n", "去石家庄", [1, 4], "O B-X I-X E-X"),
        ("北京 B-LOC\n欢迎 O\n\n", "我们去上海！", [3, 5], "O O B-X O"),
    ],
)
def test_spans_join_a_set_of_tags_in_its_own_tokens(kept, conll, text, span, tags):
    Path("g.txt").write_text(conll)
    kept.release("v1", "g.txt")
    kept.release("v2", [{"text": text, "label": [[*span, "X"]]}], add=True)
    assert kept.cases()["reference"][1].to_list() == tags.split()
    assert kept.diff().counts["added"] == len(kept.diff().changes) == 1


def test_options_given_at_release_need_not_be_given_again(kept):
    Path("g.csv").write_text("key,first,second\n1,a|b,x\n2,b,x\n")
    kept.release("v1", "g.csv", id_column="key", reference_column="first", label_separator="|")
    run = tg.score("classification", prediction={"2": ["b"], "1": ["a"]}, reference="set@v1")
    assert run["micro_f1"].value == pytest.approx(0.8)


@pytest.mark.parametrize("columns", [("键", "一级分类"), (1, 3)])
def test_options_given_at_release_may_be_given_again_for_any_later_version(kept, columns):
    Path("g.csv").write_text("键,文本,一级分类\n1,x,a\n2,y,b\n")
    options = dict(zip(("id_column", "reference_column"), columns, strict=True))
    kept.release("v1", "g.csv", **options)
    kept.release("v2", [{"id": 3, "text": "z", "label": "a"}], add=True)
    for version, expected in (("v1", 1 / 2), ("v2", 2 / 3)):
        answers = dict.fromkeys(kept.cases(version)["id"], "a")
        run = tg.score("classification", prediction=answers, reference=f"set@{version}", **options)
        assert run["accuracy"].value == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"reference_column": "label"}])
def test_a_file_without_ids_still_meets_predictions_by_row(kept, options):
    kept.release("v1", frame(("a", "n"), ("b", "s"), columns="label zone"), **options)
    answers = frame(("0", "a"), ("1", "b"), columns="id prediction")
    assert tg.score("classification", prediction=answers, reference="set@v1")["accuracy"].value == 1
    assert kept.cases().columns == ["reference", "zone"]


def test_a_table_that_could_not_be_read_can_be_followed_by_one_that_can(kept):
    table = frame(("1", "a", "b"), columns="id first second")
    assert "--reference-column" in repr(kept.release("v1", table))
    released = kept.release("v2", table, reference_column="first", task="classification")
    assert released.version.parts["core"].cases == 1


def test_a_guessed_encoding_is_named_before_it_is_frozen(kept):
    Path("g.csv").write_bytes("编号,标签\n1,好\n".encode("gbk"))
    assert "read as gb18030" in repr(kept.release("v1", "g.csv"))


@pytest.mark.parametrize("shard", ["id,label\n{},a\n", "label\na\n", "text,label\nx,a\n"])
def test_shards_become_one_version(kept, shard):
    Path("shards").mkdir()
    for at in range(2):
        Path(f"shards/{at}.csv").write_text(shard.format(at))
    assert kept.release("v1", "shards").version.parts["core"].cases == 2


def test_the_cases_are_written_over_no_file(kept, cli):
    cli("testset", "release", "set", "v1", "g.csv", files={"g.csv": "id,label\n1,a\n"})
    assert cli("testset", "cases", "set", "g.csv").status == 2
    assert Path("g.csv").read_text() == "id,label\n1,a\n"


def test_values_in_python_are_frozen_as_they_score(kept):
    judgments, run = {"q1": {"d1": 1}, 2: {"d2": 2}}, {"q1": ["d1"], "2": ["d1", "d2"]}
    assert kept.release("v1", judgments).version.task == "ranking"
    assert (
        tg.score("ranking", prediction=run, reference="set@v1", metrics="mrr")["mrr"].value == 0.75
    )
    assert tg.TestSet("other").release("v1", [{"b", "a"}, {"a"}]).version.parts["core"].cases == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("g.csv", "v1", "set"), "no such file"),
        (("g.csv", "v1", "g.csv"), "cannot be made a folder"),
        (("set", "v1", "g.csv", "--add"), "no test set"),
        (("set", "v1", "g.csv", "--date", "9999-12-31"), "not a date"),
        (("set", "v1", "g.csv", "--task", "nre"), "'ner'"),
    ],
)
def test_a_mistaken_command_is_explained(cli, arguments, message):
    finished = cli("testset", "release", *arguments, files={"g.csv": "id,label\n1,a\n"})
    assert (finished.status, message in finished.err) == (2, True)
