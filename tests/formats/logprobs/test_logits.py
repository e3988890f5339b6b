import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import log_softmax

import textgauge as tg
from textgauge.core.errors import InputError


def run(logits, targets=None, **options):
    return tg.score("perplexity", prediction=logits, reference=targets, **options)


def value(logits, targets=None, **options):
    return run(logits, targets, **options)["perplexity"].value


def perplexity(logits, targets):
    return np.exp(-np.take_along_axis(log_softmax(logits, -1), targets[..., None], -1).mean())


@pytest.fixture
def causal():
    """Logits whose row i knows token i + 1."""
    random = np.random.default_rng(0)
    ids, logits = random.integers(50, size=(12, 9)), random.normal(size=(12, 9, 50))
    np.put_along_axis(logits[:, :-1], ids[:, 1:, None], 5.0, -1)
    return logits, ids


def test_finite_logits_never_give_infinity():
    assert value(np.array([[0, -20], [0, 0]], np.float16), [1, 0]) == pytest.approx(31150.13)
    logits = np.array([[0, -120]] + [[0, 0]] * 99, np.float32)
    assert value(logits, [1] + [0] * 99) == pytest.approx(6.5944, abs=1e-4)


def test_probabilities_passed_as_logits_are_caught():
    result = run([[0.9, 0.1]], [0])
    assert result["perplexity"].value == pytest.approx(1 / 0.9)
    assert any("probabilities" in note for note in result.notes)
    with pytest.raises(InputError, match="not probabilities"):
        run([[2.0, -1.0]], [0], format="probabilities")


def test_unshifted_targets_are_caught(causal):
    logits, ids = causal
    with pytest.raises(InputError, match="causal-logits"):
        run(logits, ids)
    expected = perplexity(logits[:, :-1], ids[:, 1:])
    assert value(logits, ids, format="causal-logits") == pytest.approx(expected)
    assert value(logits[:, :-1], ids[:, 1:]) == pytest.approx(expected)
    assert value(logits, ids, format="logits") == pytest.approx(perplexity(logits, ids))


def test_ragged_padded_and_masked_texts_agree(causal):
    logits, ids = causal
    starts = [0, 1, 2, 3, 4, 5] * 2
    ragged = ([part[at:] for part, at in zip(side, starts, strict=True)] for side in causal)
    expected = value(*ragged, format="causal-logits")
    real = np.arange(9) >= np.array(starts)[:, None]
    masked = {"logits": logits, "input_ids": ids, "attention_mask": real}
    assert value(masked) == pytest.approx(expected)
    ignored = np.where(real[:, :-1], ids[:, 1:], -100)
    assert value(logits[:, :-1], ignored) == pytest.approx(expected)


def test_tensors(causal):
    torch = pytest.importorskip("torch")
    logits = torch.tensor(causal[0][:, :-1], dtype=torch.bfloat16, requires_grad=True)
    targets = causal[1][:, 1:]
    expected = perplexity(logits.detach().double().numpy(), targets)
    assert value(logits, torch.tensor(targets)) == pytest.approx(expected)


def test_files(cli, causal):
    logits, targets = causal[0][:, :-1], causal[1][:, 1:]
    np.save("logits.npy", logits)
    np.save("targets.npy", targets)
    np.savez_compressed("both.npz", logits=logits, labels=targets)
    for arguments in (["logits.npy", "-r", "targets.npy"], ["both.npz"]):
        score = cli("score", "perplexity", *arguments, "--json").json["scores"]["perplexity"]
        assert score["value"] == pytest.approx(perplexity(logits, targets))
        assert score["low"] < score["value"] < score["high"]


def test_bad_array_files(cli):
    np.savez("objects.npz", logits=np.array([{}]))
    np.savez("unnamed.npz", np.zeros((2, 2)))
    for name, message in [("objects.npz", "array"), ("unnamed.npz", "arr_0"), ("cut.npz", "array")]:
        done = cli("score", "perplexity", name, files={"cut.npz": b"PK\x03\x04 and no more"})
        assert done.status == 2
        assert message in done.err


@pytest.mark.parametrize(
    ("logits", "targets", "message"),
    [
        (np.zeros((2, 3, 5)), None, "need the ids"),
        (np.zeros((2, 5, 3)), np.zeros((2, 3), int), "do not go with"),
        (np.zeros((2, 3, 5)), np.zeros((4, 3), int), "2 texts and targets for 4"),
        (np.zeros((2, 5)), [0, 5], "target 5 is not among"),
        (np.zeros((2, 5)), [0, -1], "Mark padding"),
        (np.full((2, 5), np.nan), [0, 1], "NaN"),
        ([[0.0, 1.0], [2.0]], [0, 0], "differ in length"),
        (np.zeros((2, 5)), [-100, -100], "no examples"),
    ],
)
def test_bad_arrays(logits, targets, message):
    with pytest.raises(InputError, match=message):
        run(logits, targets)


@pytest.mark.parametrize("targets", [pd.Series([1, 0], index=[7, 3]), pl.Series([1, 0])])
def test_targets_may_be_a_column_of_a_frame(targets):
    assert value(np.array([[0, -20.0], [0, 0]]), targets) == pytest.approx(31150.13)
