"""An expert's sheet: the disputes go out, and the rulings come back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.annotation.disputes import AND, Annotations, Answer, Dispute, Span
from textgauge.annotation.sheets import Written, check_rows_whole, counted, fingerprint, read_sheet
from textgauge.core.errors import InputError, listing, suggest
from textgauge.formats.cells import as_numbers
from textgauge.formats.names import fold, names
from textgauge.formats.request import Reading
from textgauge.formats.sequences.answers import value_in
from textgauge.formats.sequences.entities import Entity, LayoutError, entities_in
from textgauge.formats.sheets import write_table

DROP = "(drop)"

_DROPS = names("(drop) drop (剔除) 剔除")
_LABEL_GUIDE = (
    f"In the column ruling, choose the right label. Write several as a{AND}b.",
    f"请在 ruling 列选择正确的标签；多个标签写作 a{AND}b。",
)
_SPAN_GUIDE = (
    "Each row is about the stretch in 【】. In the column ruling, give the letter of the right "
    'answer. If none is right, write the entities as {"LABEL": ["mention"]}, or none as [].',
    '每行只针对【】中的片段。请在 ruling 列填写正确答案的字母；都不对时写作 {"类型": ["实体"]}，'
    "没有实体写作 []。",
)
_GUIDE = (
    f"{DROP} takes the item out of the gold file. Leave the column code as it is.",
    f"填 {DROP} 或“剔除”表示该条目不进入金标准。请勿改动 code 列。",
)


@dataclass(frozen=True)
class Ruling:
    answer: Answer | None
    """None drops the item."""
    reason: str | None = field(default=None, compare=False)
    place: str = field(default="", compare=False)


Rulings = Mapping[str, Ruling]
"""By the dispute's code."""


def write_disputes(work: Annotations, ruled: Rulings, path: Path, labels: Sequence[str]) -> Written:
    """Those that are still open. With none, no file is written."""
    disputes = [dispute for dispute in work.disputes if dispute.code not in ruled]
    shared = int((work.answers.list.len() > 1).sum())
    among = counted(shared, "shared item")
    if not disputes:
        return Written(f"No disagreement is open among {among}", [], 0, shared)
    rows = [(one.item, one.passage, one.in_words(), None, None, one.code) for one in disputes]
    columns = dict.fromkeys(["id", "text", "answers", "ruling", "reason", "code"], pl.String)
    # A drop-down would refuse entities, or several labels, that are typed in.
    is_typed = work.are_spans or work.are_sets
    write_table(
        pl.DataFrame(rows, columns, orient="row"),
        path,
        choices={} if is_typed else {"ruling": [*labels, DROP]},
        guide=[*(_SPAN_GUIDE if work.are_spans else _LABEL_GUIDE), *_GUIDE, *labels],
    )
    items = len({dispute.row for dispute in disputes})
    summary = f"Wrote {counted(len(rows), 'disagreement')}, on {items:,} of {among}"
    return Written(summary, [path], len(rows), shared, notes=work.examples.notes)


def read_rulings(
    work: Annotations, sheets: Sequence[Any], labels: Sequence[str], reading: Reading
) -> Rulings:
    """Every filled row of every sheet. One that cannot be used is refused, never skipped."""
    disputes = {dispute.code: dispute for dispute in work.disputes}
    rulings: dict[str, Ruling] = {}
    for sheet in sheets:
        table = read_sheet(sheet, "ruling", ["text", "reason"], reading)
        about = [disputes.get(code.lower()) for code in table["code"]]
        check_rows_whole(
            table, "text", [fingerprint(one.passage) if one else None for one in about]
        )
        for row, (dispute, cell) in enumerate(zip(about, table["ruling"], strict=True)):
            if cell is None:
                continue
            if dispute is None:
                remedy = "Give the files that the sheet was made from, or clear this ruling."
                raise table.error("the annotations have no such disagreement", remedy, row=row)
            try:
                answer = _answer(cell, dispute, labels, several=work.are_sets)
            except InputError as error:
                raise table.error(error.problem, error.remedy, row=row) from None
            ruling = Ruling(answer, table["reason"][row], table.name)
            if (earlier := rulings.setdefault(dispute.code, ruling)) != ruling:
                problem = f"item {dispute.item!r} was ruled otherwise in {earlier.place}"
                raise table.error(problem, "Clear one of the two rulings.", row=row)
    return rulings


def _answer(cell: str, dispute: Dispute, labels: Sequence[str], *, several: bool) -> Answer | None:
    if fold(cell) in _DROPS and fold(cell) not in map(fold, labels):
        return None
    if dispute.spans:
        return _entities(cell, dispute, labels)
    parts = re.split(r"\s*[+＋]\s*", cell) if several and cell not in labels else [cell]
    return AND.join(sorted({_label(part, labels) for part in parts}))


def _label(typed: str, labels: Sequence[str]) -> str:
    alike = [typed] if typed in labels else [x for x in labels if fold(x) == fold(typed)]
    if not alike:
        # A spreadsheet turns the label 007 into the number 7.
        number, *numbers = as_numbers(pl.Series([typed, *labels]))[0]
        alike = [
            x for x, own in zip(labels, numbers, strict=True) if own is not None and own == number
        ]
    if len(alike) != 1:
        remedy = f"{suggest(typed, labels)} A new label must stand in the --guideline."
        raise InputError(f"there is no label {typed[:60]!r}", remedy)
    return alike[0]


def _entities(cell: str, dispute: Dispute, labels: Sequence[str]) -> Answer:
    if (chosen := dispute.lettered.get(fold(cell).upper())) is not None:
        return chosen
    try:
        entities = entities_in(value_in(cell))
    except LayoutError:
        remedy = f'Write one of {listing(dispute.lettered)}, or {{"LABEL": ["mention"]}}, or [].'
        raise InputError(f"{cell[:60]!r} is not a ruling", remedy) from None
    spans = {Span(*_place(one, dispute), _label(one.label, labels)) for one in entities}
    return tuple(sorted(spans))


def _place(entity: Entity, dispute: Dispute) -> tuple[int, int]:
    """A mention stands where it is nearest to the stretch in dispute."""
    start, end, text = entity.start, entity.end, dispute.text
    if start is not None and end is not None:
        if start >= end or (text and end > len(text)):
            raise InputError(f"[{start}, {end}) is no span of the text", "Offsets count from 0.")
        return start, end
    places = [found.span() for found in re.finditer(re.escape(entity.mention or ""), text)]
    if not places:
        raise InputError(f"{entity.mention!r} is not in the text", "Copy it from there.")
    return min(places, key=lambda at: min(abs(at[0] - span.start) for span in dispute.spans))
