"""A model's recent mistakes, as boundary cases for the guideline's next revision."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.errors import find_faults
from textgauge.annotation.guideline import Guideline
from textgauge.annotation.items import check_count, in_words, legible
from textgauge.annotation.sheets import Written, counted
from textgauge.core.arrays import Ints
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.formats.atomic import replacing
from textgauge.formats.names import fold
from textgauge.formats.table import Table
from textgauge.formats.times import TIME, TimeReading, times_in

Confusion = tuple[str, ...]
"""A kind of error, then its labels. Two labels confused, either way round, have no kind."""

_HEAD = """\
# Proposed boundary cases. Give each one that you keep a ruling and a reason, and append it to the
# guideline. Where the reference is what is wrong, mend that too.
# 待议的边界案例：请为保留的案例填写 ruling（裁定）和 reason（理由），再追加到标注规范末尾。
"""


def recent(
    examples: Examples, days: int, column: str | None, reading: TimeReading
) -> tuple[pl.Series, list[Note]]:
    """Which examples fall in the data's last `days`. Without times, all do."""
    check_count("days", days)
    lines = examples.frame.get_column("line", default=None)
    table = Table(examples.inputs[-1].name, "", examples.fields, lines)
    column = table.find(TIME, column, option="--time-column")
    if column is None or not (times := times_in(table, column, reading)).count():
        return pl.repeat(True, len(examples), eager=True), []
    last = times.drop_nulls().sort()[-1]
    is_recent = (last - times < timedelta(min(days, timedelta.max.days))).fill_null(False)
    note = Note(
        "by {column}, {count:example is|examples are} of the {days} days up to {last:%Y-%m-%d}, "
        "and only those are used",
        "按 {column} 列，{count:,} 条样本在截至 {last:%Y-%m-%d} 的 {days} 天内，仅使用这些样本",
        column=column,
        count=int(is_recent.sum()),
        days=days,
        last=last,
    )
    return is_recent, [note]


def propose(
    book: Casebook, is_recent: pl.Series, guideline: Guideline | None, path: Path, limit: int
) -> Written:
    """The worst cases of each confusion, less those that the guideline has."""
    check_count("limit", limit)
    if path.suffix.lower() != ".toml":
        raise InputError("proposals are written as TOML", "End the name with .toml.", file=path)
    rows = book.select(Filter())
    confusions = _confusions(book, rows[is_recent.to_numpy()[rows]])
    bad = sorted({row for own in confusions.values() for row in own})
    cases = legible(book.system.examples.take(np.array(bad, np.int64))).frame
    shown = dict(zip(bad, cases.to_dicts(), strict=True))
    texts = {row: fold(case["text"]) for row, case in shown.items()}
    known = map(fold, guideline.texts if guideline else ())
    proposals = [(key, shown[row]) for key, row in islice(_turns(confusions, texts, known), limit)]
    if not proposals:
        return Written(f"Nothing is new among {counted(len(bad), 'bad case')}", [], 0, len(bad))
    blocks = (_block(book.system.examples.task, key, case) for key, case in proposals)
    with replacing(path) as stream:
        stream.write("\n".join([_HEAD, *blocks]).encode())
    chosen = Counter(key for key, _ in proposals)
    return Written(
        f"Proposed {len(proposals):,} of {counted(len(bad), 'bad case')} as boundary cases",
        [path],
        len(proposals),
        len(bad),
        {
            _name(key): {"bad cases": len(confusions[key]), "proposed": n}
            for key, n in chosen.items()
        },
    )


def _turns(
    confusions: Mapping[Confusion, Sequence[int]], texts: Mapping[int, str], known: Iterable[str]
) -> Iterator[tuple[Confusion, int]]:
    """Rows with new texts. A confusion four times as common gets twice as many turns."""
    seen, taken = set(known), Counter[Confusion]()
    waiting = {key: iter(rows) for key, rows in confusions.items()}
    while waiting:
        key = max(waiting, key=lambda key: len(confusions[key]) / (taken[key] + 1) ** 2)
        if (row := next((r for r in waiting[key] if texts[r] not in seen), None)) is None:
            del waiting[key]
        else:
            seen.add(texts[row])
            taken[key] += 1
            yield key, row


def _confusions(book: Casebook, rows: Ints) -> dict[Confusion, list[int]]:
    """The bad cases among `rows`, in that order."""
    diagnosis = find_faults(book.system, book.name)
    if diagnosis is None:
        raise InputError("these scores have no kinds of error", "Look at: textgauge cases.")
    ranks = pl.DataFrame({"row": rows}, {"row": pl.Int64})
    faults = ranks.join(diagnosis.faults.cast({"row": pl.Int64}), "row", maintain_order="left")
    groups: dict[Confusion, dict[int, None]] = {}
    for row, kind, *pair in faults.select("row", "kind", "label", "predicted").rows():
        labels = sorted(set(filter(None, pair)))
        groups.setdefault(("" if len(labels) == 2 else kind, *labels), {})[row] = None
    return {key: list(own) for key, own in groups.items()}


def _name(key: Confusion) -> str:
    kind, *labels = key
    return ": ".join(filter(None, [" / ".join(labels), kind.replace("_", " ")]))


def _block(task: str, key: Confusion, case: Mapping[str, Any]) -> str:
    tokens = case.get("tokens") if task == "tagging" else None
    answers = (
        f"{role}: {in_words(case[role], case['text'], tokens)}"
        for role in ("reference", "prediction")
    )
    entry = {
        "text": case["text"],
        "labels": list(key[1:]),
        "evidence": " | ".join([*([f"id: {case['id']}"] if "id" in case else []), *answers]),
        "ruling": "",
        "reason": "",
    }
    # JSON's strings and lists are TOML's too, but for this one character.
    lines = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in entry.items())
    return "[[boundary]]\n" + "".join(lines).replace("\x7f", r"\u007f")
