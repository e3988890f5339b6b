"""From a marked spot check to the share of all traffic that is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, PositiveInt, ValidationError
from scipy.special import betaincinv

from textgauge.annotation.sheets import check_rows_whole, read_sheet
from textgauge.core.arrays import Bools, Floats
from textgauge.core.errors import listing
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.formats.json_text import parse_cell
from textgauge.formats.names import fold, names
from textgauge.formats.request import Reading
from textgauge.formats.table import Table, first_true
from textgauge.inference.settings import Inference

FORMAT = 1

_RIGHT = names("right correct ok yes y true t 1 对 正确 是 √ ✓ ✔ ✅ v")
_WRONG = names("wrong incorrect no n false f 0 错 错误 不对 不正确 否 × ✗ ✘ ❌ x")
_NO_MARK = Note("no row is marked yet", "尚无已标记的行")


class Code(BaseModel):
    """A row's part in the draw. The sheet carries it, so that no key need be kept elsewhere."""

    format: int = FORMAT
    draw: str
    row: PositiveInt
    rows: PositiveInt
    stratum: int
    traffic: PositiveInt
    """The size of the stratum."""
    labels: list[str]
    text: str
    """The fingerprint of the row's text."""


@dataclass(frozen=True)
class Share:
    n: int
    """The marked rows."""
    wrong: int
    score: Score


@dataclass(frozen=True)
class Estimate(Share):
    drawn: int
    traffic: int
    confidence: float
    labels: Mapping[str, Share]
    """For the traffic with each predicted label, the commonest first."""
    notes: Sequence[Note]


def estimate(sheet: Any, confidence: float = 0.95, reading: Reading = Reading()) -> Estimate:  # noqa: B008
    """Each marked row stands for an equal part of its stratum's traffic."""
    alpha = Inference(confidence=confidence).alpha
    table = read_sheet(sheet, "mark", ["text"], reading)
    codes = _codes(table)
    check_rows_whole(table, "text", [code.text for code in codes])
    marked = pl.col("right").count().over("stratum")
    rows = (
        pl.DataFrame([code.model_dump() for code in codes], infer_schema_length=None)
        .with_columns(pl.col("labels").cast(pl.List(pl.String)), right=_marks(table))
        .sort("row")
        .with_columns(
            weight=pl.when(pl.col("right").is_not_null()).then(pl.col("traffic") / marked),
            unseen=pl.when(marked == 0).then(pl.col("traffic") / pl.len().over("stratum")),
        )
    )
    by_label = rows.explode("labels", empty_as_null=False).partition_by("labels")
    by_label.sort(
        key=lambda own: (-sum(own.select("weight", "unseen").sum().row(0)), own["labels"][0])
    )
    traffic = int(rows.unique("stratum")["traffic"].sum())
    signature = f"spot_check|draw:{codes[0].draw}"
    return Estimate(
        **vars(_share(rows, alpha, signature)),
        drawn=len(rows),
        traffic=traffic,
        confidence=confidence,
        labels={own["labels"][0]: _share(own, alpha, signature) for own in by_label},
        notes=_notes(rows, traffic),
    )


def weighted_interval(weights: Floats, right: Bools, alpha: float) -> tuple[float, float]:
    """Clopper and Pearson's interval, for rows of unequal weight.

    Each end supposes one more row, of the greatest weight, that went the other way. So a stratum
    in which no error happened to be drawn still leaves room for some.
    """
    hits, misses, heaviest = weights[right], weights[~right], weights.max()
    low = _lowest_share(hits, np.append(misses, heaviest), alpha / 2)
    return low, 1 - _lowest_share(misses, np.append(hits, heaviest), alpha / 2)


def _lowest_share(own: Floats, others: Floats, tail: float) -> float:
    """Each sum is taken as a gamma variable, so the share is a beta variable with scaled odds."""
    if not len(own):
        return 0.0
    scale, other_scale = (part @ part / part.sum() for part in (own, others))
    beta = betaincinv(own.sum() / scale, others.sum() / other_scale, tail)
    return float(scale * beta / (scale * beta + other_scale * (1 - beta)))


def _share(rows: pl.DataFrame, alpha: float, signature: str) -> Share:
    marked = rows.drop_nulls("right")
    if marked.is_empty():
        return Share(0, 0, Score(None, signature=signature, reason=_NO_MARK))
    weights, right = marked["weight"].to_numpy(), marked["right"].to_numpy()
    low, high = weighted_interval(weights, right, alpha)
    # A stratum with no mark may be all wrong, or all right.
    unseen = float(rows["unseen"].sum() / (rows["unseen"].sum() + weights.sum()))
    low, high = low * (1 - unseen), 1 - (1 - high) * (1 - unseen)
    score = Score(float(np.average(right, weights=weights)), low, high, signature, "beta")
    return Share(len(marked), int((~right).sum()), score)


def _notes(rows: pl.DataFrame, traffic: int) -> list[Note]:
    blank, unseen = rows["right"].null_count(), rows.drop_nulls("unseen")
    unmarked = Note(
        "{count:row of the spot check is|rows of the spot check are} not marked; if hard ones "
        "were skipped, the estimate is too high",
        "抽检中有 {count:,} 行未标记；若跳过的是难例，估计值会偏高",
        count=blank,
    )
    unknown = Note(
        "no mark speaks for {share:.1%} of the traffic ({labels}), and the interval allows that "
        "to be all right or all wrong",
        "{share:.1%} 的流量（{labels}）没有任何标记，区间已按其全对或全错放宽",
        share=unseen["unseen"].sum() / traffic,
        labels=listing(sorted({label for own in unseen["labels"] for label in own})),
    )
    return [unmarked] * bool(blank) + [unknown] * (0 < len(unseen) < len(rows))


def _codes(table: Table) -> list[Code]:
    codes: dict[int, Code] = {}
    for row, cell in enumerate(table["code"]):
        record = parse_cell(cell)
        if isinstance(record, dict) and record.get("format", FORMAT) != FORMAT:
            problem = f"the sheet's format is {record['format']}, and this version reads {FORMAT}"
            raise table.error(problem, "Upgrade textgauge.", row=row)
        try:
            code = Code.model_validate(record)
        except ValidationError:
            remedy = "Check the file, and leave the column as it was written."
            raise table.error("the code is not a spot check's", remedy, row=row) from None
        if code.draw != next(iter(codes.values()), code).draw:
            raise table.error("the row is from another draw", "Keep each in its own file.", row=row)
        if codes.setdefault(code.row, code) is not code:
            raise table.error("the row stands twice", "Keep one.", row=row)
    if not codes:
        raise table.error("it holds no row", "Check that it was saved in full.")
    if len(codes) != (drawn := code.rows):
        remedy = "Put them back. A row that nobody judged keeps a blank mark."
        raise table.error(f"{drawn - len(codes):,} of the rows that were drawn are gone", remedy)
    return list(codes.values())


def _marks(table: Table) -> pl.Series:
    meanings = dict.fromkeys(_RIGHT, True) | dict.fromkeys(_WRONG, False)
    cells = table["mark"]
    words = (fold((cell or "").removesuffix(".0").strip("。\ufe0f")) for cell in cells)
    marks = pl.Series(list(map(meanings.get, words)), dtype=pl.Boolean)
    if (row := first_true(marks.is_null() & cells.is_not_null())) is not None:
        remedy = "Write right or wrong, 对 or 错, or leave the cell blank."
        raise table.error(f"{cells[row][:60]!r} is not a mark", remedy, row=row)
    return marks
