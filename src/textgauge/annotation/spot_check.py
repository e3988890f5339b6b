"""Drawing a spot check: real traffic, with more than their share of the rare labels."""

from pathlib import Path

import numpy as np
import polars as pl

from textgauge.analysis.strata import stratifier
from textgauge.annotation.estimate import Code
from textgauge.annotation.items import check_count, in_words, labels_of, legible, used
from textgauge.annotation.sheets import Written, counted, fingerprint
from textgauge.core.arrays import Ints
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats.cells import listed
from textgauge.formats.sheets import write_table
from textgauge.inference.settings import Inference

ENOUGH_FOR_A_LABEL = 30

_GUIDE = (
    "In the column mark, write right if the prediction is wholly right, and otherwise wrong. "
    "Work from the top and skip no hard row. Delete no row, and leave the column code as it is.",
    "请在 mark 列填写：预测完全正确填“对”，否则填“错”。请自上而下填写，不要跳过难例；"
    "不要删除任何行，也不要改动 code 列。",
)


def draw(examples: Examples, path: Path, size: int, by: str | None, seed: int) -> Written:
    """An example's stratum is the rarest of its predicted labels, or its value of `by`."""
    check_count("size", size)
    random = np.random.default_rng(Inference(seed=seed).seed)
    labels = labels_of(examples.task, examples.prediction)
    if by is not None:
        labels = listed(stratifier(by, examples).values(examples))
    traffic = used(labels)
    strata, pooled = _strata(labels, list(traffic), most=max(size // 2, 1))
    sizes = np.bincount(strata)
    members = np.split(np.argsort(strata, kind="stable"), sizes.cumsum()[:-1])
    picks = map(lambda rows, n: random.choice(rows, n, replace=False), members, allot(sizes, size))
    # Shuffled, so that whoever stops halfway has still marked a random sample.
    rows = random.permutation(np.concatenate(list(picks)))
    sheet = _sheet(legible(examples.take(rows)), labels[rows], strata[rows], sizes)
    write_table(sheet, path, choices={"mark": ["right", "wrong", "对", "错"]}, guide=_GUIDE)
    drawn = used(labels[rows])
    note = Note(
        "the {count:,} rarest labels share one stratum, and some may not appear; raise --size",
        "最少见的 {count:,} 个标签合为一层，部分标签可能抽不到；可调大 --size",
        count=pooled,
    )
    return Written(
        f"Drew {len(rows):,} of {counted(len(examples), 'prediction')} to be marked right or wrong",
        [path],
        len(rows),
        len(examples),
        {label: {"traffic": n, "drawn": drawn.get(label, 0)} for label, n in traffic.items()},
        [*examples.notes, *[note] * bool(pooled)],
    )


def allot(sizes: Ints, total: int) -> Ints:
    """How many to draw from each stratum.

    Each gets an equal start, out of half the total. Every further row goes where a row stands for
    the most traffic, since the heaviest rows make the interval wide.
    """
    counts: Ints = np.minimum(sizes, np.clip(total // 2 // len(sizes), 1, ENOUGH_FOR_A_LABEL))
    for _ in range(min(total, int(sizes.sum())) - int(counts.sum())):
        counts[np.argmax(sizes / counts)] += 1
    return counts


def _strata(labels: pl.Series, commonest: list[str], most: int) -> tuple[Ints, int]:
    """Each example's stratum from 0, and how many labels had to share the last one."""
    rank = pl.element().cast(pl.Enum(commonest)).to_physical().cast(pl.Int64)
    rarest = labels.list.eval(rank).list.max().fill_null(-1).rank("dense").to_numpy() - 1
    count = int(rarest.max()) + 1
    return np.minimum(rarest, most - 1).astype(np.int64), (count - most + 1) * (count > most)


def _sheet(drawn: Examples, labels: pl.Series, strata: Ints, sizes: Ints) -> pl.DataFrame:
    rows = drawn.frame.to_dicts()
    tagged = drawn.task == "tagging"
    answers = [
        in_words(r["prediction"], r["text"], r.get("tokens") if tagged else None) for r in rows
    ]
    name = fingerprint("".join([*drawn["text"], *answers]))
    codes = (
        Code(
            draw=name,
            row=at + 1,
            rows=len(rows),
            stratum=strata[at],
            traffic=sizes[strata[at]],
            labels=sorted(set(labels[at])),
            text=fingerprint(row["text"]),
        ).model_dump_json()
        for at, row in enumerate(rows)
    )
    return drawn.frame.select(
        pl.selectors.by_name("id", "text", require_all=False),
        prediction=pl.Series(answers),
        mark=pl.lit(None, pl.String),
        comment=pl.lit(None, pl.String),
        code=pl.Series(codes),
    )
