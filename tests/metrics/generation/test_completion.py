import random

import numpy as np
import pytest
from nltk import edit_distance
from rapidfuzz import fuzz

from support.edited import edited_pairs, examples_of
from support.laws import check_laws, value_of

CODE = ["return", "x", "+", "1", "(", ")", "名", "self.size"]
PAIRS = edited_pairs(random.Random(0), CODE, 100, longest=6)


def score(spelling, predictions, references):
    return value_of(examples_of("generation", predictions, references), spelling)


def test_scores_follow_their_definitions():
    pairs = list(zip(*PAIRS, strict=True))
    expected = {
        "exact_match": [a == b for a, b in pairs],
        "edit_similarity": [1 - edit_distance(a, b) / max(len(a), len(b)) for a, b in pairs],
        "edit_similarity(distance=indel)": [fuzz.ratio(a, b) / 100 for a, b in pairs],
    }
    for spelling, values in expected.items():
        assert score(spelling, *PAIRS) == pytest.approx(np.mean(values))


@pytest.mark.parametrize("name", ["exact_match", "edit_similarity"])
@pytest.mark.parametrize(
    ("options", "prediction", "is_equal"),
    [
        ("", "  if x:\r\n    y\n", True),
        ("", "if x:\ny", False),
        ("", "IF x:\n    y", False),
        ("lowercase=true", "IF x:\n    y", True),
        ("whitespace=keep", " if x:\n    y", False),
        ("whitespace=collapse", "if  x: y", True),
        ("fold_width=true", "if x：\n    y", True),
    ],
)
def test_what_counts_as_equal(name, options, prediction, is_equal):
    assert (score(f"{name}({options})", [prediction], ["if x:\n    y"]) == 1) == is_equal


@pytest.mark.parametrize("name", ["exact_match", "edit_similarity"])
def test_any_reference_will_do_and_a_missing_prediction_is_wrong(name):
    assert score(name, ["b", None, "c"], [["a", "b"], ["a"], ["a", "a"]]) == pytest.approx(1 / 3)


@pytest.mark.parametrize("name", ["exact_match", "edit_similarity"])
def test_laws(name):
    check_laws(examples_of("generation", *PAIRS), name)
