"""Labels that come back from people, merged into a set's cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.core.notes import Note
from textgauge.formats import names
from textgauge.formats.cells import as_text
from textgauge.formats.frozen import CORE, Frozen, FrozenTable
from textgauge.formats.labelling import labelled_rows
from textgauge.formats.labels.spelling import case_twins
from textgauge.formats.request import Reading
from textgauge.formats.source import Source
from textgauge.formats.table import SHEETS, Table, first_true
from textgauge.testset.cases import Cases, ids_for
from textgauge.testset.tokens import as_tags

_ANSWER = (*names.REFERENCE, names.names("标签 标注"))
_DISARMED = r"^'('*\s*[=+\-@＝＋－＠])"
"""A text that was written to CSV so that no spreadsheet would run it."""


def with_labels(parts: Mapping[str, Cases], files: Sequence[Frozen], reading: Reading) -> Cases:
    """The core with the files' labelled rows.

    A known id takes its new reference and keeps its fields. Other cases go to the end.
    """
    core, known, name = parts[CORE], Cases.together(list(parts.values())), files[0].name
    new = _labelled(known, files, reading)
    if not new.has_own_ids:
        if new.texts.has_nulls():
            problem = "the rows have neither ids nor texts, so they cannot be told from the set's"
            raise InputError(problem, "Add a column named id or text.", file=name)
        new = new.with_columns(id=new["id"].replace(ids_for(known.texts), known["id"]))
    if new.has_tags and not core.has_tags:
        raise InputError("the labels are tags, and the set holds spans", "Give them as spans.")
    if core.has_tags and not new.has_tags:
        new = as_tags(new, core)
    _check_texts(new, known, name)
    new = new.with_columns(**dict.fromkeys(core.echoes, new.texts))
    returning = known.filter(known.among(new) & ~known.among(core))
    stacked = Cases.together([core, returning, new])
    latest = pl.selectors.by_name("reference", "tokens", require_all=False)
    merged = stacked.frame.group_by("id", maintain_order=True).agg(
        latest.last(ignore_nulls=True), (~latest).exclude("id").first(ignore_nulls=True)
    )
    notes = (*_new_labels(new, known, name), *new.notes)
    return replace(stacked, frame=merged.select(stacked.frame.columns), notes=notes)


def _labelled(known: Cases, files: Sequence[Frozen], reading: Reading) -> Cases:
    # Where a set has several references a case, they are typed as a question's answers are.
    task = "qa" if known.task == "generation" and known.has_lists else known.task
    kept, blanks = list[Table | Source](), 0
    for file in files:
        if not isinstance(file, FrozenTable):
            kept.append(file)
            continue
        filled = labelled_rows(task, _as_written(file, reading))
        blanks += len(file) - len(filled)
        kept += [filled] if len(filled) else []
    if not kept:
        remedy = "Fill in the column reference, or name another with --reference-column."
        raise InputError("no row has been labelled", remedy, file=files[0].name)
    new = Cases.read(known.task, kept, reading)
    if known.task == "ner":
        _check_mentions(kept, new)
    blank = Note(
        "{count:row has no label and is|rows have no label and are} left out",
        "{count:,} 行尚未标注，未收录",
        count=blanks,
    )
    return replace(new, notes=(*new.notes, blank)) if blanks else new


def _as_written(sheet: FrozenTable, reading: Reading) -> FrozenTable:
    """A sheet with its texts as they were, and its answers under ``reference``."""
    if sheet.format not in SHEETS:
        return sheet
    frame = sheet.frame
    if sheet.format != "xlsx":
        frame = frame.with_columns(pl.col(pl.String).str.replace(_DISARMED, "$1"))
    column = sheet.find(_ANSWER, reading.reference_column, option="--reference-column")
    if column in (None, "reference"):
        return replace(sheet, frame=frame)
    frame = frame.with_columns(reference=frame[column]).drop(column)
    return replace(sheet, frame=frame, aliases={str(reading.reference_column): "reference"})


def _check_mentions(files: Sequence[Table | Source], new: Cases) -> None:
    """Scoring writes a mention that its text lacks after it. Here it would change the query."""
    texts = new.texts
    for table in files:
        if isinstance(table, Table) and "text" in table.columns:
            for row, (given, read) in enumerate(zip(as_text(table["text"]), texts, strict=False)):
                if given and read and read.startswith(f"{given}\n"):
                    problem = f"{read[len(given) + 1 :]!r} is not in the text"
                    raise table.error(problem, "Copy each entity from its text.", row=row)
            texts = texts[len(table) :]


def _check_texts(new: Cases, known: Cases, file: str) -> None:
    """A new case needs one as the others do. Two batches numbered from 1 must not collide."""
    is_bare = new.texts.is_null() & ~new.among(known)
    if (row := first_true(is_bare)) is not None and not known.texts.has_nulls():
        problem = f"id {new['id'][row]!r} is new to the set, but has no text"
        raise InputError(problem, "Keep the column text beside the labels.", file=file)
    ours, theirs = (
        pl.DataFrame({"id": cases["id"], "text": cases.texts.str.replace_all(r"\s", "")})
        for cases in (new, known)
    )
    clashes = ours.join(theirs, "id", maintain_order="left").filter(
        pl.col("text") != pl.col("text_right")
    )
    if len(clashes):
        name, text, other = clashes.row(0)
        problem = f"id {name!r} has the text {text[:60]!r}, but in the set it has {other[:60]!r}"
        raise InputError(problem, "Give new cases ids of their own, or none.", file=file)


def _new_labels(new: Cases, known: Cases, file: str) -> Iterator[Note]:
    unknown = set(new.labels) - set(labels := known.labels)
    for label, twin in case_twins(unknown, labels).items():
        problem = f"the label {label!r} differs only in letter case from the set's {twin!r}"
        raise InputError(problem, "Spell them alike.", file=file)
    if unknown:
        yield Note(
            "{count:label is|labels are} new to the set: {names}",
            "有 {count:,} 个标签是测试集中没有的：{names}",
            count=len(unknown),
            names=listing(map(repr, sorted(unknown))),
        )
