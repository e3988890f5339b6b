import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report
from seqeval.scheme import BILOU, IOB2, IOBES

from support.laws import check_laws, value_of
from support.sequences import examples_of
from textgauge.metrics.catalog import create

TYPES = ["PER", "WORK-OF-ART", "违约风险"]
quick = settings(max_examples=40, derandomize=True, deadline=None)


def tags(marks):
    return st.sampled_from(["O", "O", *(f"{mark}-{kind}" for mark in marks for kind in TYPES)])


def well_formed(single, first, middle, last):
    def spell(kind, length):
        marks = [single] if length == 1 else [first, *[middle] * (length - 2), last]
        return [f"{mark}-{kind}" for mark in marks]

    entity = st.builds(spell, st.sampled_from(TYPES), st.integers(1, 3))
    parts = st.lists(entity | st.just(["O"]), max_size=4)
    return st.builds(lambda a, rest: [tag for part in [a, *rest] for tag in part], entity, parts)


def corrupted(data, sentences, marks):
    return [[data.draw(st.just(tag) | st.just(tag) | tags(marks)) for tag in s] for s in sentences]


def assert_equals_seqeval(gold, predicted, options, **mode):
    report = classification_report(gold, predicted, output_dict=True, zero_division=0, **mode)
    examples = examples_of(gold, predicted)
    for average in ("micro", "macro", "weighted"):
        for part, theirs in [("precision",) * 2, ("recall",) * 2, ("f1", "f1-score")]:
            ours = value_of(examples, f"{average}_{part}(labels=union,{options})")
            assert (0 if math.isnan(ours) else ours) == pytest.approx(
                report[f"{average} avg"][theirs]
            )


def notes_of(examples, spelling):
    statistic = create("ner", spelling).settle(examples).statistic
    return " ".join(map(str, statistic.notes(statistic.count(examples).total)))


@quick
@given(st.lists(st.lists(tags("BIES"), max_size=6), max_size=4), st.data())
def test_any_tags_decode_as_in_seqeval(gold, data):
    gold = [["B-PER"], *gold]
    assert_equals_seqeval(gold, corrupted(data, gold, "BIES"), "decode=conll")


@pytest.mark.parametrize(
    ("marks", "scheme", "name"),
    [("BBII", IOB2, "bio"), ("SBIE", IOBES, "auto"), ("UBIL", BILOU, "auto")],
)
@settings(quick, max_examples=20)
@given(data=st.data())
def test_strict_decoding_equals_seqeval(marks, scheme, name, data):
    gold = data.draw(st.lists(well_formed(*marks), min_size=1, max_size=4))
    predicted = corrupted(data, gold, marks)
    options = f"decode=strict,scheme={name}"
    assert_equals_seqeval(gold, predicted, options, mode="strict", scheme=scheme)


@pytest.mark.parametrize(
    ("gold", "predicted", "options", "expected"),
    [
        ("B-ORG M-ORG E-ORG", "M-ORG M-ORG M-ORG", "decode=strict", 0),
        ("U-PER U-PER", "B-PER L-PER", "", 0),
        ("B-PER I-PER O", "I-PER I-PER O", "", 1),
        ("B-PER I-PER O", "I-PER I-PER O", "decode=strict", 0),
        ("I-PER I-PER O B-LOC", "O O O B-LOC", "decode=strict", 2 / 3),
        ("PER O ORG", "PER O O", "decode=strict", 2 / 3),
        ("I-PER B-PER O I-LOC", "B-PER B-PER O I-LOC", "decode=strict", 1),
        ("B-PER I-PER B-LOC", "B-PER E-PER S-LOC", "decode=strict", 1),
        ("B-PER E-PER", "B-PER I-PER", "decode=strict,scheme=bio", 1),
        ("B_PER I_PER B_PER", "PER-B PER-I PER-B", "", 1),
        ("B E S S", "B E B E", "", 0.4),
        ("B-PER I-PER I-PER", "B-PER B-PER O", "match=overlap", 2 / 3),
        ("B-PER I-PER I-PER", "B-PER B-PER O", "match=token", 0.8),
        ([(0, 2, "LOC")], [(2, 4, "LOC")], "match=overlap", 0),
        ([(0, 2, "LOC")], [(0, 2, "LOC"), (4, 5, "MISC")], "", 2 / 3),
        ([(0, 2, "LOC")], [(0, 2, "LOC"), (0, 2, "LOC")], "", 2 / 3),
        ([(0, 17, "ORG"), (0, 4, "LOC")], [(0, 4, "LOC"), (0, 17, "ORG")], "", 1),
        ([(0, 2, "LOC")], [(-2, 0, "LOC")], "match=overlap", 0),
    ],
)
def test_micro_f1(gold, predicted, options, expected):
    examples = examples_of([gold], [predicted])
    assert value_of(examples, f"micro_f1({options})") == pytest.approx(expected)


def test_no_entity_at_all_is_undefined():
    assert math.isnan(value_of(examples_of(["O"], ["O"]), "micro_f1"))


def test_a_missing_prediction_misses_everything():
    examples = examples_of([[], "B-PER", "B-PER"], [[], None, "B-PER"])
    assert value_of(examples, "micro_recall") == 0.5


def test_an_entity_ends_with_its_sentence():
    assert value_of(examples_of(["I-PER", "I-PER"], ["I-PER", "O"]), "micro_recall") == 0.5


def test_repairs_are_counted():
    examples = examples_of(["I-PER O B-LOC B-PER"], ["I-PER O I-LOC B-PER"])
    assert "1 entity of the reference is not valid BIO" in notes_of(examples, "micro_f1")
    assert "2 predicted entities are not valid BIO: repaired" in notes_of(examples, "micro_f1")
    assert "dropped" in notes_of(examples, "micro_f1(decode=strict)")
    assert not notes_of(examples_of(["I-PER B-PER"], ["I-PER B-PER"]), "micro_f1")


def test_the_scheme_is_settled_once_and_signed_where_it_matters():
    examples = examples_of(["S-PER", "O"], ["S-PER", "B-PER"])
    strict = create("ner", "micro_f1(decode=strict)").settle(examples)
    assert strict.settle(examples.take(slice(1, 2))) == strict
    assert "scheme:bioes" in strict.signature({})
    assert "scheme" not in create("ner", "micro_f1").settle(examples).signature({})


def test_tags_meet_character_spans():
    words = {"text": ["in  New York."], "tokens": [["in", "New", "York", "."]]}
    tagged, spans = ["O B-LOC I-LOC O"], [[(4, 12, "LOC")]]
    assert value_of(examples_of(tagged, spans, **words), "micro_f1") == 1
    assert value_of(examples_of(spans, tagged, **words), "micro_f1") == 1


@pytest.mark.parametrize("name", ["micro_f1", "macro_f1"])
@pytest.mark.parametrize("options", ["decode=strict", "match=overlap", "match=token"])
def test_laws(name, options):
    choose = random.Random(1).choices
    names = ["O", *(f"{mark}-{kind}" for mark in "BIES" for kind in TYPES)]
    gold, predicted = ([choose(names, k=n % 9) for n in range(40)] for _ in range(2))
    check_laws(examples_of(gold, predicted), f"{name}({options})")
