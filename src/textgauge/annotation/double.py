"""The items that a second person labels too."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from textgauge.annotation.items import legible, text_side
from textgauge.annotation.sheets import Written, counted
from textgauge.core.arrays import Bools
from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats.align import align
from textgauge.formats.folders import files_of
from textgauge.formats.inputs import name_of
from textgauge.formats.labelling import write_for_labelling
from textgauge.formats.layouts import label_studio
from textgauge.formats.layouts.annotations import items_table
from textgauge.formats.load import load_side, locate
from textgauge.formats.raters.spans import read_conll
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, concatenate
from textgauge.formats.source import is_path, open_source
from textgauge.formats.tables import read_table

FEW = 50


def read_items(task: ScoredTask, source: Any, reading: Reading) -> Examples:
    """Ids and texts, whether or not they have labels yet."""
    sides = [_side(task, file, reading) for file in files_of(locate(source))]
    return align(task, concatenate(sides, name_of(source)))


def is_drawn(keys: pl.Series, share: float, seed: int) -> Bools:
    """Each key's lot depends on that key alone, so more data or a larger share only adds."""
    digests = (blake2b(f"{seed}\n{key}".encode(), digest_size=8).digest() for key in keys.to_list())
    return np.frombuffer(b"".join(digests), ">u8") <= share * 2.0**64


def sample(
    task: ScoredTask, items: Examples, path: Path, labels: Sequence[str], share: float, seed: int
) -> Written:
    """The sample holds no label and no field, so that the second person works blind."""
    if not 0 < share <= 1:
        raise InputError(f"the share cannot be {share:g}", "Give one like 0.05, for 5%.")
    key = "id" if "id" in items else "text"
    keys = (items if key == "id" else legible(items))[key]
    rows = np.flatnonzero(is_drawn(keys, share, seed) & keys.is_first_distinct().to_numpy())
    if not len(rows):
        problem = f"none of the {len(items):,} items falls in a sample of {share * 100:g}%"
        raise InputError(problem, "Raise --share.", file=items.inputs[0].name)
    shown = ["id", "text", *["tokens"] * (task == "tagging")]
    drawn = legible(items.take(rows)).frame.select(pl.selectors.by_name(shown, require_all=False))
    files = write_for_labelling(task, drawn, path, labels=labels)
    few = Note(
        "agreement on {count:item|items} will have a wide interval; a larger --share keeps these",
        "仅 {count:,} 条，一致性的区间会很宽；调大 --share 时这些条目仍会保留",
        count=len(rows),
    )
    nameless = Note(
        "the items have no ids; join the two annotations with --item-column text",
        "条目没有 id；合并两份标注时请使用 --item-column text",
    )
    return Written(
        f"Drew {len(rows):,} of {counted(len(items), 'item')} for a second annotator",
        files,
        len(rows),
        len(items),
        notes=[*items.notes, *[few] * (len(rows) < FEW), *[nameless] * (key == "text")],
    )


def _side(task: ScoredTask, file: Any, reading: Reading) -> Side:
    if is_path(file):
        file = open_source(file, reading.encoding)
        is_conll = file.suffix in {".conll", ".conllu"} or read_conll(file) is not None
        if task in {"ner", "tagging"} and is_conll:
            tagged = load_side(task, file, "reference", reading)
            return Side(tagged.frame, pl.DataFrame(), tagged.inputs[0], tagged.notes)
    table = read_table(file, "prediction", reading)
    if label_studio.claims(table):
        table = items_table(table, label_studio.items_of(table))
    side = text_side(table, reading)
    if not side.frame.width:
        raise table.error("no column is known to hold the text", "Name it with --text-column.")
    return replace(side, fields=pl.DataFrame())
