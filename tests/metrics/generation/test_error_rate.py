import random

import jiwer
import numpy as np
import pytest

from support.edited import edited_pairs, examples_of
from support.laws import check_laws, value_of
from textgauge.core.errors import InputError
from textgauge.metrics.generation import error_rate

WORDS = ["the", "The", "boat,", "left", "früh", "лодка", "🙂", "a", "नाव"]


def score(spelling, predictions, references):
    return value_of(examples_of("generation", predictions, references), spelling)


@pytest.mark.parametrize(("name", "standard"), [("wer", jiwer.wer), ("cer", jiwer.cer)])
def test_equals_jiwer(name, standard):
    predictions, references = edited_pairs(random.Random(0), WORDS, 400, longest=90)
    predictions[0] = f"  {predictions[0]}  a "
    assert score(name, predictions, references) == pytest.approx(standard(references, predictions))


def test_chinese_is_counted_by_word_or_by_character():
    pair = ["我们明天去北京开会。"], ["我们明天去上海开会。"]
    assert score("wer", *pair) == pytest.approx(1 / 5)
    assert score("cer", *pair) == pytest.approx(2 / 10)
    assert score("cer(no_punct=true)", *pair) == pytest.approx(2 / 9)


@pytest.mark.parametrize(
    ("name", "option", "prediction", "reference"),
    [
        ("wer", "lowercase=true", "Red Boat", "red boat"),
        ("wer", "no_punct=true", "it’s red!", "its red"),
        ("cer", "whitespace=false", "我们 开会", "我们开会"),
        ("cer", "fold_width=true", "共３天", "共3天"),
    ],
)
def test_an_option_forgives_its_difference(name, option, prediction, reference):
    assert score(name, [prediction], [reference]) > 0
    assert score(f"{name}({option})", [prediction], [reference]) == 0


def test_the_reference_with_the_lowest_rate_counts():
    assert score("wer", ["a b"], [["x", "a b c d e"]]) == pytest.approx(3 / 5)


def test_a_missing_prediction_loses_every_word_and_insertions_pass_1():
    assert score("wer", [None, "a"], ["a b c", "a"]) == 0.75
    assert score("wer", ["b c d"], ["a"]) == 3


def test_references_with_no_token_give_no_score():
    assert np.isnan(score("wer(no_punct=true)", ["a"], ["..."]))


def test_ids_among_the_surrogates_are_tokens_like_any_other():
    words = [f"w{number}" for number in range(58_000)]
    changed = [*words[:56_000], "x", *words[56_001:]]
    assert score("wer", [" ".join(changed)], [" ".join(words)]) == pytest.approx(1 / 58_000)


def test_a_long_wait_is_announced(capsys):
    assert score("cer", ["a", "b" * 100_000], ["a", "b" * 100_000]) == 0
    assert "example 2 is very long" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["wer", "cer", "ter", "edit_similarity"])
def test_a_text_past_the_limit_is_refused(name):
    with pytest.raises(InputError, match=r"example 2: the prediction has [\d,]+ tokens"):
        score(name, ["a", "a " * (error_rate.MOST_TOKENS + 1)], ["a", "b"])


@pytest.mark.parametrize("name", ["wer", "cer"])
def test_laws(name):
    check_laws(examples_of("generation", *edited_pairs(random.Random(0), WORDS, 60)), name)
