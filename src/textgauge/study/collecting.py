"""Reading returned packets. The codes alone say whose a file is, and of which round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.formats.cells import as_keys, as_numbers, as_text
from textgauge.formats.raters import files_in
from textgauge.formats.request import Reading
from textgauge.formats.table import Table, first_true
from textgauge.formats.tables import read_table
from textgauge.study import packets
from textgauge.study.folder import Folder
from textgauge.study.records import Entry, Round
from textgauge.study.wording import words


@dataclass(frozen=True)
class Receipt:
    """What one file did to the study, counted in scores."""

    file: str
    rater: str
    round: str
    added: int
    replaced: int
    unchanged: int


def collect(folder: Folder, paths: Sequence[Path], *, replacing: bool) -> list[Receipt]:
    """Store what is new in these files: all of it or, if one is refused, none."""
    receipts, grown = [], folder
    for path in _files(paths):
        receipt, entries = _read(grown, path, replacing=replacing)
        receipts.append(receipt)
        grown = replace(grown, entries=[*grown.entries, *entries])
    if news := grown.entries[len(folder.entries) :]:
        folder.add(news)
    return receipts


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        files = [f for f in files_in(path) if f.suffix != ".html"] if path.is_dir() else [path]
        if not files or files[0].suffix.lower() in {".html", ".htm"}:
            remedy = "Give the workbook, or the file that the page's Save button writes."
            raise InputError("there are no ratings in it", remedy, file=path)
        yield from files


def _read(folder: Folder, path: Path, *, replacing: bool) -> tuple[Receipt, list[Entry]]:
    protocol = folder.protocol
    titles = words(protocol.language) | {one.name: one.title for one in protocol.criteria}
    parts = ["code", "output", "comment", *protocol.names]
    table = read_table(path, "data", Reading(), names=[*parts, *(titles[part] for part in parts)])
    columns = {part: table.named(titles[part]) or table.named(part) for part in parts}
    if lacking := [titles[part] for part in ("code", *protocol.names) if not columns[part]]:
        problem = f"this is not a packet of this study: it has no column {listing(lacking)}"
        raise table.error(problem, "Check the file, and that its headings are unchanged.")
    cells = {part: table[column] for part, column in columns.items() if column}
    codes = as_keys(cells["code"]).str.to_uppercase()
    scores = pl.DataFrame({name: _scores(table, cells[name], folder) for name in protocol.names})
    scored = scores.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    if (row := first_true(scored & codes.is_null())) is not None:
        raise table.error("the row has scores and no code", "Put its code back.", row=row)
    round_, rater = _owner(folder, table, codes)
    if "output" in cells:
        _check_rows_whole(folder, table, codes, cells["output"], round_.packets[rater])
    comments = as_keys(cells.get("comment", codes.clear(len(codes)))).fill_null("")

    stored, entries, added, replaced = dict(folder.scores), [], 0, 0
    for row in codes.is_not_null().arg_true():
        code, given = codes[row], scores.row(row, named=True)
        new = {n: s for n, s in given.items() if s is not None and s != stored.get((code, n))}
        changed = [name for name in new if (code, name) in stored]
        if new and round_ is not folder.round:
            problem = f"the round {round_.name} is closed, and this score was not part of it"
            raise table.error(problem, f"Collect the packets of {folder.round.name}.", row=row)
        if changed and code in codes[:row]:
            raise table.error(f"{code} stands twice, with other scores", "Keep one.", row=row)
        if changed and not replacing:
            name = changed[0]
            problem = f"{rater} gave {code} {name} {stored[code, name]}, and here gives {new[name]}"
            raise table.error(problem, "If this file is the right one, give --replace.", row=row)
        comment = comments[row] if comments[row] != folder.comments.get(code) else ""
        if new or comment:
            entries.append(Entry(code=code, scores=new, comment=comment, file=path.name))
            stored |= {(code, name): score for name, score in new.items()}
        added, replaced = added + len(new) - len(changed), replaced + len(changed)
    unchanged = sum(column.count() for column in scores) - added - replaced
    return Receipt(str(path), rater, round_.name, added, replaced, unchanged), entries


def _scores(table: Table, cells: pl.Series, folder: Folder) -> pl.Series:
    numbers, bad = as_numbers(cells)
    low, high = folder.protocol.low, folder.protocol.high
    if (row := first_true(bad | ~numbers.is_between(low, high) | (numbers % 1 != 0))) is not None:
        raise table.error(
            f"{as_text(cells)[row][:60]!r} under {cells.name} is not a score",
            f"Give a whole number from {low} to {high}, or leave the cell blank.",
            row=row,
        )
    return numbers.cast(pl.Int64)


def _owner(folder: Folder, table: Table, codes: pl.Series) -> tuple[Round, str]:
    if not isinstance(first := codes.first(ignore_nulls=True), str):
        raise table.error("this is not a packet: it has no rows", "Check that it was saved.")
    for round_ in folder.key.rounds:
        for rater, packet in round_.packets.items():
            if first not in packet:
                continue
            if (row := first_true(~codes.is_in(list(packet)))) is not None:
                problem = (
                    f"the code {codes[row][:60]!r} is not in {rater}'s packet of {round_.name}"
                )
                remedy = "Keep each packet in its own file, with its codes unchanged."
                raise table.error(problem, remedy, row=row)
            return round_, rater
    problem = f"this is not a packet of this study: it has no code {first[:60]!r}"
    raise table.error(problem, "Check the file, and the study's folder.")


def _check_rows_whole(
    folder: Folder, table: Table, codes: pl.Series, outputs: pl.Series, packet: dict[str, int]
) -> None:
    """Sorting only some of the columns puts a text beside another text's code."""
    sent = {
        code: "".join(packets.shown(folder.key.items[item], folder.protocol)["output"].split())
        for code, item in packet.items()
    }
    texts = set(sent.values())
    for row, (code, output) in enumerate(zip(codes, as_text(outputs).fill_null(""), strict=True)):
        if code and (text := "".join(output.split())) != sent[code] and text in texts:
            problem = f"the text beside {code} belongs to another code"
            remedy = "Only some of the columns were sorted. Undo that, and sort whole rows."
            raise table.error(problem, remedy, row=row)
