"""One answer for each item: what its annotators agree on, or what the expert ruled."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import polars as pl

from textgauge.annotation.disputes import AND, Annotations, Dispute, Span
from textgauge.annotation.rulings import Rulings
from textgauge.annotation.sheets import Written, counted
from textgauge.core.errors import InputError, listing
from textgauge.core.examples import SPANS
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.sheets import write_table

_KEPT = ("one annotator", "agreement", "ruling")
_ANSWERS = names.REFERENCE[0] | names.PREDICTION[0]


def write_gold(work: Annotations, rulings: Rulings, path: Path, *, unfinished: bool) -> Written:
    items = _settled(work, rulings)
    counts = dict(items["settled_by"].value_counts().rows())
    if (waiting := counts.get("open", 0)) and not unfinished:
        first = listing(dict.fromkeys(d.item for d in work.disputes if d.code not in rulings))
        raise InputError(
            f"{waiting:,} of the items in dispute lack a ruling ({first})",
            "Give the expert's sheets with --rulings, or leave these out with --unfinished.",
        )
    if names.fold(work.examples.inputs[0].columns.get("id", "")) in names.TEXT[0]:
        items = items.drop("text", strict=False).rename({"id": "text"})
    fields = work.examples.fields.rename(
        lambda name: f"meta_{name}" if name in items or names.fold(name) in _ANSWERS else name
    )
    gold = pl.DataFrame([*items, *fields]).filter(pl.col("settled_by").is_in(_KEPT))
    write_table(gold, path)
    easier = Note(
        "{count:item in dispute is|items in dispute are} left out for want of a ruling; such "
        "items are the hard ones, so scores on this file run high",
        "{count:,} 条有分歧的条目尚未裁定，未写入；这些多为难例，因此在此文件上的得分会偏高",
        count=waiting,
    )
    return Written(
        f"Wrote {len(gold):,} of {counted(len(items), 'item')}",
        [path],
        len(gold),
        len(items),
        {how: {"items": counts[how]} for how in (*_KEPT, "dropped", "open") if how in counts},
        [*work.examples.notes, *[easier] * bool(waiting)],
    )


def _settled(work: Annotations, rulings: Rulings) -> pl.DataFrame:
    """Every item with its ``reference``, how that was settled, and the expert's reason."""
    kind = SPANS if work.are_spans else pl.String
    verdicts = [
        (row, *_verdict(work, row, list(disputes), rulings))
        for row, disputes in groupby(work.disputes, lambda dispute: dispute.row)
    ]
    schema = {"row": pl.UInt32, "settled_by": pl.String, "reference": kind, "reason": pl.String}
    ruled = pl.DataFrame(verdicts, schema, orient="row")
    is_shared = pl.lit(work.answers).list.len() > 1
    reference = pl.coalesce("reference", work.answers.list.first())
    if work.are_spans:
        reference = reference.list.unique().list.sort()
    return (
        work.examples.frame.with_row_index("row")
        .join(ruled, "row", "left", maintain_order="left")
        .select(
            pl.selectors.by_name("id", "text", require_all=False),
            reference=reference.str.split(AND) if work.are_sets else reference,
            settled_by=pl.coalesce(
                "settled_by", pl.when(is_shared).then(pl.lit(_KEPT[1])).otherwise(pl.lit(_KEPT[0]))
            ),
            reason="reason",
        )
    )


def _verdict(
    work: Annotations, row: int, disputes: Sequence[Dispute], rulings: Rulings
) -> tuple[str, object, str | None]:
    given = [rulings[dispute.code] for dispute in disputes if dispute.code in rulings]
    if any(ruling.answer is None for ruling in given):
        return "dropped", None, None
    if len(given) < len(disputes):
        return "open", None, None
    reason = "; ".join(ruling.reason for ruling in given if ruling.reason) or None
    if not work.are_spans:
        return "ruling", given[0].answer, reason
    spans = {Span(**span) for span in work.answers[row][0]}
    spans.difference_update(*(dispute.spans for dispute in disputes))
    spans.update(*(ruling.answer for ruling in given if isinstance(ruling.answer, tuple)))
    return "ruling", [span._asdict() for span in sorted(spans)], reason
