import pytest

from support.reading import pairs, read, said, write
from textgauge.core.errors import InputError
from textgauge.formats.load import load_side
from textgauge.formats.request import Reading

GOLD = "id,text,label,region\n01,great food,a,north\n1,slow service,b,south\n2,fine,a,south\n"


@pytest.fixture(autouse=True)
def gold(in_an_empty_folder):
    write("gold.csv", GOLD)


def test_a_join_by_id_keeps_every_example_and_counts_the_rest():
    write("out.csv", "ID,prediction,ms\n1,b,30\n9,a,10\n 01 ,a,20\n")
    examples = read("classification", "out.csv", "gold.csv")
    assert pairs(examples) == [("a", "a"), ("b", "b"), ("a", None)]
    assert examples.fields.rows() == [("north", "20"), ("south", "30"), ("south", None)]
    assert "1 prediction is missing and counts as wrong (first: id '2')" in said(examples)
    assert "1 prediction is not in the reference and is ignored (first: id '9')" in said(examples)
    source = examples.inputs[0]
    assert (source.format, source.columns["id"], source.join) == ("csv", "ID", "id")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prediction\na\nb\n", "out.csv has 2 rows, but gold.csv has 3"),
        ("id,prediction\n1,a\n2,a\n1,b\n", "line 4: the id '1' already stands on line 2"),
        ("id,prediction\n1,a\n,a\n", "line 3: the id is blank"),
        ("id,prediction\nx,a\n", "no id in common"),
        ("id,text,prediction\n01,slow service,b\n", "line 2: the text of id '01'"),
        ("id,sentence,prediction\n01,slow service,b\n", "the text of id '01'"),
        ("text,prediction\ngreat food,a\nfine,a\nslow service,b\n", "line 3: the text of this row"),
    ],
)
def test_misalignment_names_the_place(text, message):
    with pytest.raises(InputError, match=message):
        read("classification", write("out.csv", text), "gold.csv")


@pytest.mark.parametrize("row", ["text\n01,a, great  food", "prompt\n01,a,Review: great food"])
def test_texts_may_differ_in_spacing_and_a_prompt_may_wrap_one(row):
    assert len(read("classification", write("out.csv", "id,prediction," + row), "gold.csv")) == 3


def test_files_can_be_joined_on_their_text():
    write("out.csv", "id,text,prediction\n1,fine,a\n2,slow service,b\n")
    examples = read("classification", "out.csv", "gold.csv", id_column="text")
    assert examples.prediction.to_list() == [None, "b", "a"]


def test_meta_joins_by_id_or_by_row():
    by_id = read("classification", list("aba"), "gold.csv", meta=write("m.csv", "id,doc\n2,z\n"))
    assert by_id.fields["doc"].to_list() == [None, None, "z"]
    assert "2 examples are not in the file of fields" in said(by_id)
    write("m.tsv", "domain\tdoc\nnews\tx\nnews\tx\nchat\ty\n")
    by_row = read("classification", list("aba"), list("aba"), meta="m.tsv")
    assert by_row.fields["doc"].to_list() == ["x", "x", "y"]


def test_only_texts_take_several_references():
    with pytest.raises(InputError, match="takes one reference"):
        read("classification", list("aba"), "gold.csv", "gold.csv")


def test_one_side_alone():
    examples = load_side("classification", "gold.csv", "reference", Reading())
    assert set(examples.frame.columns) == {"id", "text", "reference", "line"}
    assert load_side("qa", {"q": "x"}, "prediction", Reading()).prediction.to_list() == ["x"]


def test_an_unknown_format_is_refused_and_a_known_one_overrides():
    with pytest.raises(InputError, match="Did you mean 'jsonl'"):
        read("generation", "gold.csv", format="jsonll")
    assert len(read("generation", "gold.csv", list("abcd"), format="lines")) == 4


@pytest.mark.parametrize(
    ("out", "gold", "message"),
    [
        (
            "idx,prediction\n1,b\n0,a\n",
            "idx,label\n0,a\n1,b\n",
            "line 2: idx is '1'.*--id-column idx",
        ),
        ("id,prediction\ny,b\nx,a\n", "key,label\nx,a\ny,b\n", "--id-column key"),
        ("id,prediction\n0,a\n1,b\n", "id,label\n1,a\n2,b\n", "count from 0.*from 1"),
        ("s2\tb\ns1\ta\n", "s1\ta\ns2\tb\n", "starts with an id and a tab"),
        ("id,summary,bart\n1,a b,x y\n", "id,summary\n1,a b\n", "summary, bart"),
    ],
)
def test_a_join_that_would_give_a_plausible_number_is_refused(out, gold, message):
    with pytest.raises(InputError, match=message):
        read("generation", write("out.txt", out), write("gold.txt", gold))


@pytest.mark.parametrize("task", ["classification", "generation"])
@pytest.mark.parametrize("ends", [("\n\n", ""), ("", " \n"), ("\n", "\n\n")])
def test_blank_lines_at_the_end_are_no_examples(task, ends):
    assert (
        len(read(task, write("out.txt", "a\nb\n" + ends[0]), write("r.txt", "a\nb\n" + ends[1])))
        == 2
    )


def test_a_last_blank_line_is_an_answer_where_one_is_due():
    write("out.txt", "a\n\n\n")
    assert pairs(read("generation", "out.txt", ["a", "b"]))[1] == (["b"], "")
    assert pairs(read("qa", "out.txt", write("r.txt", "a\n\n"))) == [(["a"], "a"), ([], "")]
