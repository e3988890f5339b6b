import pytest

from textgauge.core.errors import InputError
from textgauge.core.notes import Note, sum_notes
from textgauge.core.spelling import Spelling


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        ("chrf++", "chrf++", {}),
        (" ndcg @ 10 ( gain = exp ) ", "ndcg", {"k": "10", "gain": "exp"}),
        ("f1（label=违约风险，match=overlap）", "f1", {"label": "违约风险", "match": "overlap"}),
        ("f1(label=rent, late)", "f1", {"label": "rent, late"}),
        ("f1(label=other (misc))", "f1", {"label": "other (misc)"}),
        ('f1(label="a, b=c")', "f1", {"label": "a, b=c"}),
    ],
)
def test_a_spelling_parses_and_prints_back(text, name, options):
    spelling = Spelling.parse(text)
    assert spelling == Spelling(name, options) == Spelling.parse(str(spelling))


@pytest.mark.parametrize("text", ["", "f1(label", "f1(PER)", "ndcg@3(k=4)", "two words"])
def test_a_malformed_spelling_is_refused(text):
    with pytest.raises(InputError):
        Spelling.parse(text)


def test_batches_notes_add_up():
    def missing(count):
        return Note("{count:row is|rows are} missing", "缺少 {count} 行", count=count)

    assert str(missing(1)) == "1 row is missing"
    [note] = sum_notes([missing(1), missing(1999)])
    assert (str(note), note.text("zh")) == ("2,000 rows are missing", "缺少 2000 行")


def test_a_name_in_a_note_is_no_template():
    assert str(Note("late", "迟").about("{run}")) == "{run}: late"
