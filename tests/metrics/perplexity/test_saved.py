import math
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import textgauge as tg
from support.laws import check_laws
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples


def saved(seed, size=30):
    random = np.random.default_rng(seed)
    return [(-random.exponential(3, 2 + at % 7)).tolist() for at in range(size)]


def test_tokens_are_pooled_not_texts():
    score = tg.score("perplexity", prediction=[[-1, -1, -1], [-9]])["perplexity"]
    assert score.value == pytest.approx(math.exp(3))


def test_bits_per_byte_counts_utf8():
    run = tg.score("perplexity", prediction=[[-1.0, -2.0], [-4.0]], reference=["违约", "a"])
    assert run["bits_per_byte"].value == pytest.approx(1 / math.log(2))


def test_bits_per_byte_asks_for_the_texts():
    with pytest.raises(InputError, match="needs the texts"):
        tg.score("perplexity", prediction=saved(0), metrics=["bits_per_byte"])


@pytest.mark.parametrize("name", ["perplexity", "pseudo_perplexity", "bits_per_byte"])
def test_laws(name):
    frame = pl.DataFrame({"prediction": saved(0), "text": ["word " * (at + 1) for at in range(30)]})
    check_laws(Examples("perplexity", frame), name)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.9, 0.1], "0.9 is above zero"),
        ([-1.0, None, -1.0], "Only the first"),
        ([-1.0, -math.inf], "infinite"),
        ([-1.0, -9999.0], "infinite"),
    ],
)
def test_what_is_no_log_probability_is_refused(values, message):
    with pytest.raises(InputError, match=f"example 2: .*{message}"):
        tg.score("perplexity", prediction=[[-1.0], values])


def test_a_perplexity_too_large_for_a_float_is_undefined():
    score = tg.score("perplexity", prediction=[[-800.0], [-900.0, -900.0]])["perplexity"]
    assert score.value is None
    assert "too large" in str(score.reason)


def test_different_token_counts_compare_only_per_byte():
    texts = [f"text {at}" for at in range(30)]
    split = [[value / 2 for value in values for _ in range(2)] for values in saved(0)]

    def compare(name, candidate):
        runs = (
            tg.score("perplexity", prediction=one, reference=texts, metrics=[name])
            for one in (saved(0), candidate)
        )
        return tg.compare(*runs).to_dict()["comparisons"][0]["differences"][name]

    assert compare("perplexity", saved(1))["value"] != 0
    assert compare("bits_per_byte", split)["value"] == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="bits_per_byte"):
        compare("perplexity", split)


def test_without_torch_saved_numbers_score_and_a_model_asks_for_the_extra():
    program = """
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
import textgauge as tg
print(tg.score("perplexity", prediction=[[0.0]])["perplexity"].value)
for task, metric, reference in [
    ("perplexity", "perplexity(model=gpt2)", None), ("generation", "bertscore", ["b"])
]:
    try:
        tg.score(task, prediction=["a"], reference=reference, metrics=[metric])
    except ImportError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    value, *errors = done.stdout.splitlines()
    assert value == "1.0"
    assert [".[neural]" in error for error in errors] == [True, True]
