"""All that is kept of a window: sums that add up over batches and machines."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from textgauge.core.tally import Count, Entries, Tally
from textgauge.inference.blocks import Blocks, Units
from textgauge.inference.sequential import Evidence
from textgauge.monitor.records import BadCase, Slice

WORST_CASES = 10

# Tallies with the same keys add up many times faster, so a short list of labels is kept whole.
_FEW_KEYS = 500


@dataclass(frozen=True)
class Sums:
    """One slice of one window."""

    counts: Mapping[str, float] = field(default_factory=dict)
    """Those behind the signals."""
    blocks: Sequence[tuple[Blocks, Blocks]] = ()
    """The baseline's and the candidate's, for each statistic. There are none without labels."""
    direct: Mapping[str, Evidence] = field(default_factory=dict)
    """For each metric that scores single examples."""
    cases: Sequence[BadCase] = ()

    @property
    def n(self) -> int:
        return self.blocks[0][0].examples if self.blocks else 0

    def plus(self, other: "Sums") -> "Sums":
        blocks = self.blocks or other.blocks
        if self.blocks and other.blocks:
            blocks = [
                (Blocks.merge([ours[0], theirs[0]]), Blocks.merge([ours[1], theirs[1]]))
                for ours, theirs in zip(self.blocks, other.blocks, strict=True)
            ]
        return Sums(
            {**self.counts, **{k: self.counts.get(k, 0) + v for k, v in other.counts.items()}},
            blocks,
            {
                **self.direct,
                **{k: v.plus(self.direct.get(k, Evidence())) for k, v in other.direct.items()},
            },
            sorted([*self.cases, *other.cases])[:WORST_CASES],
        )


Pane = Mapping[Slice, Sums]


def merge(*panes: Pane) -> Pane:
    slices = dict.fromkeys(where for pane in panes for where in pane)
    return {w: reduce(Sums.plus, [pane[w] for pane in panes if w in pane]) for w in slices}


def detached(blocks: Blocks) -> Blocks:
    """Blocks that hold nothing of the batch that they came from, not even its many keys."""
    tally = replace(blocks.tally, whole=None)
    if tally.keys.height > _FEW_KEYS:
        keyed = {name: count for name, count in tally.counts.items() if isinstance(count, Entries)}
        used = np.unique(np.concatenate([count.key for count in keyed.values()]))
        renamed = {n: replace(c, key=np.searchsorted(used, c.key)) for n, c in keyed.items()}
        tally = Tally(tally.size, {**tally.counts, **renamed}, tally.keys[used])
    return replace(blocks, tally=tally, origin=None)


def save(pane: Pane) -> Any:
    """The pane as values that JSON can hold."""
    return [
        (where, s.counts, [list(map(_save_blocks, pair)) for pair in s.blocks], s.direct, s.cases)
        for where, s in pane.items()
    ]


def restore(saved: Any) -> Pane:
    return {
        (field, value): Sums(
            counts,
            [(_restore_blocks(ours), _restore_blocks(theirs)) for ours, theirs in blocks],
            {metric: Evidence(*sums) for metric, sums in direct.items()},
            [BadCase(*case) for case in cases],
        )
        for (field, value), counts, blocks, direct, cases in saved
    }


def _save_blocks(blocks: Blocks) -> Any:
    def plain(count: Count) -> Any:
        if isinstance(count, Entries):
            return {name: plain(getattr(count, name)) for name in ("key", "rows", "weights")}
        return count.tolist()

    keys, counts = blocks.tally.keys, blocks.tally.counts
    arrow = base64.b64encode(keys.write_ipc_stream(None).getvalue()).decode() if keys.width else ""
    return blocks.examples, blocks.numbers.tolist(), arrow, {n: plain(c) for n, c in counts.items()}


def _restore_blocks(saved: Any) -> Blocks:
    def array(count: Any) -> Count:
        if isinstance(count, dict):
            key, rows = (np.array(count[name], np.int64) for name in ("key", "rows"))
            return Entries(key, rows, np.array(count["weights"], np.float64))
        return np.array(count, np.float64)

    examples, numbers, arrow, counts = saved
    keys = pl.read_ipc_stream(io.BytesIO(base64.b64decode(arrow))) if arrow else pl.DataFrame()
    tally = Tally(len(numbers), {name: array(count) for name, count in counts.items()}, keys)
    return Blocks(tally, np.array(numbers), examples, Units(examples))
