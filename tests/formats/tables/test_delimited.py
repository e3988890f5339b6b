import pytest

from support.reading import pairs, read, write
from textgauge.core.errors import InputError

CLEAN = [("a", "a"), ("b", "b"), ("b", "a")]


@pytest.mark.parametrize(
    "text",
    [
        "reference,prediction\na,a\nb,b\nb,a",
        "Results, March\n\nReference ;PREDICTION\na;a\n;\nb ;b\nb;a\n\n",
        "Results,,\nmade on Monday,,\nGold Label,Predicted-Label,note\na,a,\nb,b,x\n,,\nb,a,\n",
        "reference,prediction\na,a\n\ufeffreference,prediction\nb,b\nb,a\n",
        "参考,预测\nreference,prediction\na,a\nb,b\nb,a\n",
        "| reference | prediction |\n|---|---|\n| a | a |\n| b | b |\n| b | a |\n",
        "```csv\nreference,prediction\na,a\nb,b\nb,a\n```\n",
        "sep=|\nreference|prediction\na|a\nb|b\nb|a\n",
        "参考\t预测\r\na\ta\r\nb\tb\r\nb\ta\r\n",
        "reference,prediction\ra,a\rb,b\rb,a\r",
        ",reference,prediction\n0,a,a\n1,b,b\n2,b,a\n",
        "reference,prediction\na,a,\nb,b,,\nb,a\n",
        'reference, prediction\n"a", "a"\nb, b\n"b", "a"\n',
        'reference,prediction,note\na,a,5" disk\nb,b,\nb,a,"x"\n',
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_tables_as_people_save_them(text, name):
    assert pairs(read("classification", write(name, text))) == CLEAN


def test_labels_and_ids_stay_text():
    text = "id,reference,prediction\n01,NA,None\n1,007,7\n1.0,null,null\n"
    examples = read("classification", write("a.csv", text))
    assert pairs(examples) == [("NA", "None"), ("007", "7"), ("null", "null")]
    assert examples["id"].to_list() == ["01", "1", "1.0"]


def test_lines_count_titles_gaps_and_breaks_inside_cells():
    text = 'Title\n\nreference,prediction\n"two\nlines",x\n\nb,y\n'
    assert read("generation", write("a.csv", text))["line"].to_list() == [4, 7]


def test_a_script_s_tsv_keeps_its_quotation_marks():
    text = 'reference\tprediction\n"Go\thome\nnow\tplease"\n"Hi" he said\tok\n'
    expected = [(['"Go'], "home"), (["now"], 'please"'), (['"Hi" he said'], "ok")]
    assert pairs(read("generation", write("a.tsv", text))) == expected


def test_a_spreadsheet_s_tsv_loses_them():
    text = 'reference\tprediction\n"say ""hi"""\t"two\nlines"\n'
    assert pairs(read("generation", write("a.tsv", text))) == [(['say "hi"'], "two\nlines")]


def test_a_file_with_no_header_takes_positions():
    write("a.tsv", "7\tquestion\tanswer\n8\tanswer\tanswer\n9\tquestion\tquestion\n")
    examples = read("classification", "a.tsv", reference_column=2, prediction_column="3")
    assert len(examples) == 3
    with pytest.raises(InputError, match="position"):
        read("classification", "a.tsv")


def test_a_lone_column_keeps_its_blank_rows():
    examples = read("classification", write("a.csv", "prediction\na\n\nb\n\n"), ["a", "a", "b"])
    assert examples.prediction.to_list() == ["a", None, "b"]


def test_a_lone_column_s_unknown_first_cell_is_not_guessed_at():
    assert len(read("classification", write("a.csv", "a\nb\na\n"), ["a", "b", "a"])) == 3
    write("b.csv", "mood\na\nb\n")
    with pytest.raises(InputError, match="mood"):
        read("classification", "b.csv", "b.csv")


def test_a_first_label_that_is_also_a_column_s_name_is_kept():
    write("a.txt", "true\nfalse\nfalse\n")
    assert len(read("classification", "a.txt", "a.txt")) == 3


def test_prose_with_commas_is_lines():
    write("a.txt", "Well, yes\nLabel, please\nNo, thanks\n")
    assert read("generation", "a.txt", "a.txt").prediction[0] == "Well, yes"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reference,prediction\na,a\nb,c,d\n", "line 3: the row has 3 cells"),
        ('reference,prediction\na,a\nb,"c\nd,e\n', "line 3: a quoted cell"),
        ("reference,prediction\na,two\nlines\nb,\n", "line 3: the row has 1 cell,"),
        ("reference,pred,prediction\na,a,a\n", "pred, prediction. Choose one with --prediction"),
        ("reference,prediction,prediction\na,a,b\n", "more than one column"),
        ("reference,mine\na,a\n", "columns are reference, mine"),
        ("reference,prediction\n", "no examples"),
        ("", "no examples"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("classification", write("a.csv", text))
