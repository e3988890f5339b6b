"""A model's logits and the tokens that came, turned into log-probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from textgauge.core.arrays import Floats, Ints, Numbers
from textgauge.core.errors import InputError, listing
from textgauge.core.notes import Note
from textgauge.core.parallel import map_chunks
from textgauge.core.results import Input
from textgauge.formats.logprobs.arrays import as_array, depth_of
from textgauge.formats.logprobs.numbers import LISTS
from textgauge.formats.side import Side

FORMATS = ("logits", "causal-logits", "probabilities")
IGNORED = -100
"""PyTorch's target for a position that is not scored."""

_BLOCK = 2**18
_TEXTS_PER_CHUNK = 4
_SUM_TOLERANCE = 0.01
_TARGET_KEYS = ("targets", "labels", "input_ids")


class _Alignments(NamedTuple):
    """One text, read in each way that could be meant."""

    aligned: Floats
    """Row i scores target i."""
    shifted: Floats
    """Row i scores target i + 1."""


@dataclass(frozen=True, eq=False)
class _Logits:
    name: str
    values: Any
    targets: Any
    mask: Any = None

    def error(self, problem: str, remedy: str, text: int | None = None) -> InputError:
        place = "" if text is None else f"example {text + 1}: "
        return InputError(place + problem, remedy, file=self.name)

    def read(self, text: int, *, probabilities: bool) -> _Alignments:
        values, targets, real = self._arrays(text)
        wanted = real & (targets != IGNORED)
        own, before = np.flatnonzero(wanted), np.flatnonzero(wanted[1:] & real[:-1])
        aligned = values[own, targets[own]].astype(np.float64)
        shifted = values[before, targets[before + 1]].astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if probabilities:
                aligned, shifted = np.log(aligned), np.log(shifted)
            else:
                totals = _log_sums(values, np.union1d(own, before))
                aligned, shifted = aligned - totals[own], shifted - totals[before]
        if np.isnan(aligned).any() or np.isnan(shifted).any():
            raise self.error("the logits hold NaN or infinity", "Run the model in float32.", text)
        # Nothing predicts the first token of a text.
        following = np.full(len(own), np.nan)
        following[np.isin(own, before + 1)] = shifted
        return _Alignments(aligned, following)

    def are_probabilities(self, text: int) -> bool:
        values, targets, real = self._arrays(text)
        return all(
            row.min() >= 0 and abs(row.sum(dtype=np.float64) - 1) < _SUM_TOLERANCE
            for row in map(values.__getitem__, np.flatnonzero(real & (targets != IGNORED)))
        )

    def _arrays(self, text: int) -> tuple[Numbers, Ints, Numbers]:
        remedy = "Give a row of logits and a whole-number target for each token."
        try:
            values, targets = as_array(self.values[text]), as_array(self.targets[text])
            real = np.ones(targets.shape, bool) if self.mask is None else as_array(self.mask[text])
        except (ValueError, IndexError):
            raise self.error("the rows differ in length", remedy, text) from None
        if values.ndim != 2 or not values.shape[:1] == targets.shape == real.shape:
            problem = f"logits of shape {values.shape} do not go with targets of {targets.shape}"
            raise self.error(problem, remedy, text)
        if values.dtype.kind not in "iuf" or targets.dtype.kind not in "iu":
            problem = f"the logits are {values.dtype} and the targets {targets.dtype}"
            raise self.error(problem, remedy, text)
        targets, real = targets.astype(np.int64), real.astype(bool)
        wrong = targets[
            real & (targets != IGNORED) & ((targets < 0) | (targets >= values.shape[1]))
        ]
        if len(wrong):
            problem = f"the target {wrong[0]} is not among the {values.shape[1]:,} tokens"
            raise self.error(problem, f"Mark padding with {IGNORED}.", text)
        return values, targets, real


def read_logits(name: str, values: Any, targets: Any, given: str | None) -> Side:
    """`values` is an array, or a mapping of arrays that holds the targets too."""
    mask = None
    if isinstance(values, Mapping):
        values, targets, mask, given = _unpack(name, values, targets, given)
    if targets is None:
        raise InputError(
            "logits need the ids of the tokens that came", "Give them as the reference.", file=name
        )
    for _ in range(3 - max(depth_of(values), 1)):
        values, mask = [values], None if mask is None else [mask]
    for _ in range(2 - depth_of(targets)):
        targets = [targets]
    logits, size = _Logits(name, values, targets, mask), len(values)
    if size != len(targets):
        problem = f"there are logits for {size:,} texts and targets for {len(targets):,}"
        raise logits.error(problem, "Give logits the shape (texts, tokens, vocabulary).")
    probabilities = all(map(logits.are_probabilities, range(size)))
    if given == "probabilities" and not probabilities:
        problem = "the rows are not probabilities: some are negative or do not sum to 1"
        raise logits.error(problem, "If they are logits, use --format logits.")
    chunks = map_chunks(
        lambda run: [logits.read(at, probabilities=probabilities) for at in range(size)[run]],
        size,
        _TEXTS_PER_CHUNK,
        "Reading logits",
    )
    texts = [text for chunk in chunks for text in chunk]
    if given is None and _look_unshifted(texts):
        raise logits.error(
            "each row predicts the target after its own, as a causal model's logits do",
            "Say so with --format causal-logits, or keep this alignment with --format logits.",
        )
    logprobs = [text.shifted if given == "causal-logits" else text.aligned for text in texts]
    # Of arrays that are all of one length, Polars would make a matrix.
    frame = pl.DataFrame({"prediction": pl.Series(list(map(pl.Series, logprobs)), dtype=LISTS)})
    note = Note(
        "the rows are not negative and sum to 1, so they were read as probabilities, not logits",
        "各行均非负且总和为 1，因此按概率而非 logits 读取",
    )
    notes = (note,) if probabilities and given != "probabilities" else ()
    kind = given or ("probabilities" if probabilities else "logits")
    return Side(frame, pl.DataFrame(), Input("prediction", name, kind), notes)


def _unpack(
    name: str, arrays: Mapping[str, Any], targets: Any, given: str | None
) -> tuple[Any, Any, Any, str | None]:
    key = next((key for key in _TARGET_KEYS if key in arrays), None)
    if "logits" not in arrays or (key is None and targets is None):
        problem = f"the arrays are named {listing(arrays)}"
        raise InputError(problem, "Name them logits and targets.", file=name)
    if targets is None and key:
        targets = arrays[key]
        given = given or ("causal-logits" if key == "input_ids" else None)
    return arrays["logits"], targets, arrays.get("attention_mask"), given


def _log_sums(values: Numbers, rows: Ints) -> Floats:
    """The log of each row's summed exponentials, never in half precision."""
    sums = np.zeros(len(values))
    step = max(_BLOCK // values.shape[1], 1)
    for first in range(0, len(rows), step):
        some = rows[first : first + step]
        block = values[some].astype(np.result_type(values, np.float32), copy=False)
        most = block.max(axis=1, keepdims=True)
        block -= most
        sums[some] = most[:, 0] + np.log(np.exp(block, out=block).sum(axis=1, dtype=np.float64))
    return sums


def _look_unshifted(texts: list[_Alignments]) -> bool:
    """Whether the next target is likelier than a row's own by far more than chance allows."""
    with np.errstate(invalid="ignore"):
        gains = np.concatenate([[], *(text.shifted - text.aligned for text in texts)])
    gains = gains[np.isfinite(gains)]
    return len(gains) >= 4 and bool(
        gains.mean() > max(1, 3 * gains.std(ddof=1) / np.sqrt(len(gains)))
    )
