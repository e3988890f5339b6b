import unicodedata
from itertools import groupby, product

import polars as pl
import pytest
from rouge_score.tokenize import tokenize as rouge_tokenize
from sacrebleu import BLEU, CHRF

from support.texts import random_pairs, random_texts
from textgauge.text.tokens import Tokenizer

TEXTS = random_texts(1500)
POINT_RUNS = ["".join(run) for size in range(6) for run in product("1a.,- ", repeat=size)]


def split(name, texts, **options):
    return Tokenizer(name, **options).split(pl.Series(texts))


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", ["13a", "intl", "zh", "char", "none"])
def test_sacrebleu_tokenizers(name, lowercase):
    texts = TEXTS if lowercase else TEXTS + POINT_RUNS
    standard = BLEU(tokenize=name).tokenizer
    expected = [standard((text.lower() if lowercase else text).rstrip()).split() for text in texts]
    assert split(name, texts, lowercase=lowercase) == expected


@pytest.mark.parametrize("name", ["13a", "intl", "zh"])
def test_every_assigned_character_of_the_basic_plane(name):
    known = [c for c in map(chr, range(0x10000)) if unicodedata.category(c) not in {"Cs", "Cn"}]
    # Python's Unicode can be a version ahead of Polars'.
    text = "a".join(["", *pl.Series(known).str.replace(r"\p{Cn}", ""), ""])
    assert split(name, [text]) == [BLEU(tokenize=name).tokenizer(text).split()]


def test_chrf_words():
    texts = TEXTS + POINT_RUNS
    assert split("chrf++", texts) == [CHRF()._remove_punctuation(text) for text in texts]


def test_ascii_is_rouge_scores():
    assert split("ascii", TEXTS) == [rouge_tokenize(text, None) for text in TEXTS]


def test_words_are_runs_of_letters_marks_and_digits():
    def words(text):
        runs = groupby(text.lower(), lambda c: unicodedata.category(c)[0] in "LMN")
        return ["".join(run) for is_word, run in runs if is_word]

    assert split("words", TEXTS) == list(map(words, TEXTS))


def test_mixed_tokenizers_split_only_unspaced_scripts():
    assert split("13a+char", ["Go to 東京へ, 한국어."]) == [
        ["Go", "to", "東", "京", "へ", ",", "한국어", "."]
    ]


@pytest.mark.parametrize("name", ["13a", "words", "char"])
def test_ids_are_equal_just_where_tokens_are(name):
    predictions, references = random_pairs(200, most_references=3, longest=300)
    tokenizer = Tokenizer(name, lowercase=True)
    tokens = tokenizer.pairs(pl.Series(predictions), pl.Series(references))
    bounds = tokens.offsets[tokens.groups]
    for row, (prediction, texts) in enumerate(zip(predictions, references, strict=True)):
        words = [w for text in tokenizer.split(pl.Series([prediction, *texts])) for w in text]
        assert tokens.ids[bounds[row] : bounds[row + 1]].tolist() == list(map(words.index, words))
