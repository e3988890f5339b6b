"""CoNLL columns, CoNLL-U, and tables with a row for each token."""

import gzip

import pytest

from support.reading import read, said, write
from support.sequences import accuracy, f1
from textgauge.core.errors import InputError

GOLD = "Oslo B-LOC\nis O\ncold O\n\nAda B-PER\nLee I-PER\nruns O\n"
PREDICTED = GOLD.replace("I-PER", "O")
BOTH = "Oslo B-LOC B-LOC\nis O O\n\nAda B-PER B-PER\nLee I-PER O\n"
CONLL_2003 = (
    "-DOCSTART- -X- -X- O\n\nOslo NNP B-NP B-LOC\nis VBZ B-VP O\ncold JJ B-ADJP O\n\n"
    "-DOCSTART- -X- -X- O\n\nAda NNP B-NP B-PER\nLee NNP I-NP I-PER\nruns VBZ B-VP O\n"
)
CONLLU = """# sent_id = a
1-2|Ido|_|_|_|_|_|_|_|_
1|I|I|PRON|PRP|_|2|nsubj|_|_
2|do|do|VERB|VB|_|0|root|_|SpaceAfter=No

# text = New York #
1|New York|_|PROPN|NNP|_|0|root|_|_
1.1|is|_|_|_|_|_|_|_|_
2|#|#|SYM|SYM|_|1|dep|_|_
""".replace("|", "\t")


@pytest.mark.parametrize(
    "content",
    [
        PREDICTED,
        PREDICTED.replace(" ", "\t").replace("\n", "\r\n"),
        PREDICTED.replace(" ", "   ").replace("\n\n", "\n \n\n") + "\n\n",
        PREDICTED.encode("utf-16"),
        gzip.compress(PREDICTED.encode()),
        "# model: crf\n-DOCSTART- O\n\n" + PREDICTED,
        "token tag\n" + PREDICTED,
        "B-LOC\nO\nO\n\nB-PER\nO\nO\n",
        "B-LOC O O\nB-PER O O\n",
        "Oslo/B-LOC is/O cold/O\nAda/B-PER Lee/O runs/O\n",
        "B-LOC\tOslo\nO\tis\nO\tcold\n\nB-PER\tAda\nO\tLee\nO\truns\n",
        "Oslo B-LOC 0.9\nis O 1\ncold O 0.99\n\nAda B-PER 0.5\nLee O 4.1e-2\nruns O 0.3\n",
        "1 Oslo B-LOC\n2 is O\n3 cold O\n\n1 Ada B-PER\n2 Lee O\n3 runs O\n",
    ],
)
def test_files_of_predictions(content):
    assert f1(write("predicted", content), write("gold", GOLD)) == 0.5


@pytest.mark.parametrize("marks", ["III", "BBI", "SBE", "UBL"])
def test_any_scheme_meets_any_other(marks):
    predicted = "Oslo {}-LOC\nis O\ncold O\n\nAda {}-PER\nLee {}-PER\nruns O\n".format(*marks)
    assert f1(write("predicted", predicted), write("gold", GOLD)) == 1


def test_bmes_by_character():
    both = "北 B-LOC B-LOC\n京 M-LOC M-LOC\n市 E-LOC E-LOC\n\u3000 O O\n  O O\n张 S-PER O\n"
    examples = read("ner", write("both.txt", both.encode("gb18030")))
    assert examples["tokens"].to_list() == [[*"北京市\u3000 张"]]
    assert f1("both.txt") == pytest.approx(2 / 3)


def test_documents_are_a_field():
    assert f1(write("predicted", PREDICTED), write("gold", CONLL_2003)) == 0.5
    assert read("ner", "predicted", "gold").fields["document"].to_list() == ["1", "2"]


def test_a_hash_or_a_quote_is_a_token():
    both = '#\tO\tO\n"\tO\tO\n\n#tag\tB-X\tB-X\n"\tO\tO\n'
    assert read("ner", write("both.tsv", both))["tokens"].to_list() == [["#", '"'], ["#tag", '"']]


@pytest.mark.parametrize(
    "content",
    [
        "sentence_id,word,gold,pred\n1,a,B-X,B-X\n2,b,I-X,B-X\n2,c,I-X,O\n",
        "Sentence #,Word,Tag,Pred\nSentence: 1,a,B-X,B-X\nSentence: 2,b,I-X,B-X\n,c,I-X,O\n",
        "doc_id,sent_id,word,gold,pred\nd,1,a,B-X,B-X\ne,1,b,I-X,B-X\ne,1,c,I-X,O\n",
        "id,word,gold,pred\n7,a,B-X,B-X\n8,b,I-X,B-X\n8,c,I-X,O\n",
        "id,word,gold,pred\n1,z,O,O\n2,a,B-X,B-X\n1,b,I-X,B-X\n2,c,I-X,O\n",
        "id,word,gold,pred\n1,a,B-X,B-X\n\n2,b,I-X,B-X\n3,c,I-X,O\n",
        "text,gold,pred\na,B-X,B-X\n,,\nb,I-X,B-X\nc,I-X,O\n",
    ],
)
def test_a_table_says_where_its_sentences_end(content):
    assert len(read("ner", write("both.csv", content))) == 2
    assert f1("both.csv") == 0.5


def test_conllu_skips_ranges_and_empty_nodes():
    sides = write("new.conllu", CONLLU.replace("VERB", "AUX")), write("gold.conllu", CONLLU)
    assert read("tagging", *sides)["tokens"].to_list() == [["I", "do"], ["New York", "#"]]
    assert accuracy(*sides) == 0.75
    assert accuracy(*sides, prediction_column="xpos", reference_column="xpos") == 1
    with pytest.raises(InputError, match="every tag is _"):
        accuracy(*sides, prediction_column="feats", reference_column="feats")


@pytest.mark.parametrize(
    "gold",
    [
        "我/r 爱/v\n1/2/m 个/X\n",
        "I_PRP do_VB\nit_PRP now_X\n",
        "DET NOUN\nPRON X\n",
        "THE DET\nDOG NOUN\n\nIT PRON\nRUNS X\n",
    ],
)
def test_parts_of_speech(gold):
    assert accuracy(write("predicted", gold.replace("X", "Y")), write("gold", gold)) == 0.75


def test_another_spelling_gets_a_note():
    examples = read("ner", write("new", PREDICTED.replace("Lee", "[UNK]")), write("gold", GOLD))
    assert "'[UNK]' for 'Lee'" in said(examples)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (PREDICTED.replace("\n\n", "\n"), "line 1: the sentence has 6 tokens, but 3"),
        (PREDICTED.replace("Lee O\n", ""), "line 6: .* 'runs' stands here for 'Lee'"),
        (PREDICTED.partition("\n\n")[0], "has 1 row"),
        ("\n\n".join(PREDICTED.split("\n\n")[::-1]), "stands at another place"),
        (PREDICTED.replace("is O\ncold", "i O\nscold"), "line 1: .* cut into other tokens"),
        ("a O\nb O\nc O\n\nd O\ne O\nf O\n", "most tokens differ"),
        (PREDICTED.replace("cold O", "cold"), "line 3: the line has 1 column"),
        (PREDICTED.lower(), "--ignore-case"),
        (PREDICTED.replace("LOC", "GPE").replace("PER", "PERSON"), "no label in common"),
        (PREDICTED.replace("B-LOC", "U-LOC").replace("B-PER", "S-PER"), "line 5: .* two schemes"),
        (PREDICTED.replace(" O", " 0"), "line 2: the tag '0' is a number"),
        (PREDICTED.replace("\n", "\r"), "CR alone"),
        ("", "no examples"),
    ],
)
def test_a_prediction_that_does_not_fit_is_refused(predicted, message):
    with pytest.raises(InputError, match=message):
        f1(write("predicted", predicted), write("gold", GOLD))


def test_one_file_holds_both_sides():
    assert f1(write("both", BOTH)) == 0.5
    with pytest.raises(InputError, match="could both hold the reference"):
        f1("both", "both")


@pytest.mark.parametrize("content", [GOLD, CONLL_2003, "Oslo NNP B-LOC\nis VBZ O\n"])
def test_a_reference_alone_is_not_scored_against_its_other_columns(content):
    with pytest.raises(InputError, match=r"one column of tags|no label in common"):
        f1(write("gold", content))


def test_tags_may_be_bare_types_or_numbers():
    assert f1(write("bare", "a PER PER\nb O LOC\nc ORG ORG\n")) == pytest.approx(0.8)
    assert f1(write("numbers", "a 1 1\nI 0 0\n"), labels=["O", "B-X"]) == 1


@pytest.mark.parametrize(
    ("content", "sentences"),
    [
        ("DET NOUN VERB\nPRON VERB ADV\n", 2),
        ("DT NN .\nPRP$ NN .\n", 2),
        ("r v n\nn d a\n", 2),
        ("r v n\nd a\n", 2),
        ("r v n\n", 1),
        ("1 2 3\n4 2 1\n", 2),
        ("代词 动词 名词\n名词 动词 助词\n", 2),
        ("the DET\ndog NOUN\n", 1),
        ("dog n\nruns v\n", 1),
        ("1 dogs 2 N\n2 run 1 V\n", 1),
        ("我 我 r\n爱 爱 v\n", 1),
        ("".join(f"WORD{letter} NOUN\n" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 1),
    ],
)
def test_a_few_lines_are_told_to_be_tokens_or_sentences(content, sentences):
    path = write("tags", content)
    assert len(read("tagging", path, path)) == sentences


@pytest.mark.parametrize("content", ["I PRON\nOK INTJ\n", "DT NN\nPRP VB\n", "r v\nn a\n"])
def test_lines_that_could_be_either_are_not_guessed_at(content):
    path = write("tags", content)
    with pytest.raises(InputError, match="--reference-format conll or --reference-format lines"):
        read("tagging", path, path)
    for name, sentences in (("conll", 1), ("lines", 2)):
        assert len(read("tagging", path, path, format=name, reference_format=name)) == sentences


def test_an_empty_line_among_sentences_of_one_length_is_a_missing_answer():
    gold = write("gold", "B-PER O O\nO O B-ORG\nO B-LOC O\n")
    assert f1(write("predicted", "B-PER O O\n\nO B-LOC O\n"), gold) == 0.8


def test_a_csv_file_whose_lines_end_in_cr():
    rows = "word,reference,prediction\rOslo,B-LOC,B-LOC\rBo,B-PER,O\r"
    assert f1(write("tokens.csv", rows)) == pytest.approx(2 / 3)


def test_one_wrong_tag_is_a_wrong_answer_and_no_mismatch():
    assert accuracy([["B-PER"]], [["B-LOC"]]) == 0
