"""The ratings of all inputs, gathered by item."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import polars as pl
import polars.selectors as cs

from textgauge.core.arrays import Ints, offsets_of
from textgauge.core.errors import InputError, suggest
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.spelling import spell_value
from textgauge.formats.align import unequal_rows
from textgauge.formats.names import fold
from textgauge.formats.raters.labels import Labels, clean, clean_spans
from textgauge.formats.raters.marks import Marks, RaterReading
from textgauge.formats.side import Side
from textgauge.formats.table import first_true
from textgauge.text.lists import nest


class _Rows:
    """The rows of all inputs, one under the other. An item's `home` is its first row."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self.sides = sides
        self.starts = offsets_of(list(map(len, sides)))
        self.frame = pl.concat([side.frame for side in sides], how="diagonal_relaxed")
        if all("id" in side for side in sides):
            self.home = _first_rows(self.frame["id"])
        else:
            for side in sides[1:]:
                if len(side) != len(sides[0]):
                    raise unequal_rows(sides[0], side, len(sides[0]), len(side))
            self.home = self.frame["row"].to_numpy()
        self.are_items = np.array_equal(self.home, np.arange(len(self.home), dtype=np.uint32))
        if len(sides) > 1 and "text" in self.frame:
            self._check_texts()
        if "tags" in self.frame:
            self._check_tags()

    def home_of(self, rows: Ints) -> Ints:
        return rows if self.are_items else self.home[rows]

    def source_of(self, row: int) -> int:
        return int(np.searchsorted(self.starts, row, "right")) - 1

    def error(self, row: int, problem: str, remedy: str) -> InputError:
        item = f"item {str(self.frame['id'][row])!r}" if "id" in self.frame else "this item"
        side = self.sides[self.source_of(row)]
        return side.error(f"{item} {problem}", remedy, row=self.frame["row"][row])

    def fields(self, needed: Sequence[str]) -> pl.DataFrame:
        """On every row, its item's fields. What varies within an item is no field of it."""
        if len(self.sides) == 1 and self.are_items:
            return self.sides[0].fields
        padded = [pl.DataFrame([side["row"].alias("_row"), *side.fields]) for side in self.sides]
        found = []
        for column in pl.concat(padded, how="diagonal_relaxed").drop("_row"):
            known = pl.col("cell").first(ignore_nulls=True).over("home").alias(column.name)
            settled = pl.DataFrame({"cell": column, "home": self.home}).select(known).to_series()
            if (row := first_true(column != settled)) is None:
                found.append(settled)
            elif fold(column.name) in map(fold, needed):
                remedy = "If it is part of what is rated, add it to --item-column."
                raise self.error(row, f"has more than one {column.name}", remedy)
        return pl.DataFrame(found)

    def _check_tags(self) -> None:
        """Spans count characters, so they compare only with tags that stand one on each."""
        counts = self.frame["tags"]
        if "text" in self.frame:
            tagged = np.repeat(["tags" in side for side in self.sides], np.diff(self.starts))
            counts = counts.zip_with(pl.Series(tagged), self.frame["text"].str.len_chars())
        if (row := first_true(counts != (first := counts.gather(self.home)))) is not None:
            problem = f"has {counts[row]} tags (or characters) here, {first[row]} from another"
            raise self.error(row, problem, "Give every rater the same tokens, or all spans.")

    def _check_texts(self) -> None:
        texts = self.frame["text"].str.normalize("NFKC").str.replace_all(r"\s+", "")
        differs = texts != texts.gather(self.home)
        if (row := first_true(differs)) is not None:
            other = self.sides[self.source_of(self.home[row])].input.name
            raise self.error(
                row,
                f"has another text than in {other}",
                "The files are numbered or ordered differently. Join them with --item-column text.",
            )


def _first_rows(ids: pl.Series) -> Ints:
    """For each row, the first with its id. Only the head of each run of rows is looked up."""
    heads = ids.ne_missing(ids.shift()).arg_true()
    runs = pl.DataFrame({"id": ids.gather(heads), "row": heads})
    if runs["id"].n_unique() < runs.height:
        runs = runs.select(pl.col("row").first().over("id"))
    return np.repeat(runs["row"].to_numpy(), np.diff(heads.to_numpy(), append=len(ids)))


def gather(inputs: Sequence[Marks], reading: RaterReading) -> Examples:
    """An example for each item that has a rating, in the order in which the items first appear."""
    rows = _Rows([marks.rows for marks in inputs])
    row = _chained([marks.row for marks in inputs], rows.starts)
    labels, raters = _labels(inputs, reading), _raters(inputs)
    ratings = pl.DataFrame(
        {"home": rows.home_of(row), "rater": raters, "label": labels.column, "row": row}
    ).drop_nulls("label")
    if reading.raters:
        ratings = ratings.filter(pl.col("rater").is_in(_chosen(raters, reading.raters)))
    if ratings.is_empty():
        raise rows.sides[0].error("it holds no ratings", "Check that it was filled in and saved.")
    ratings, repeats = _once_each(ratings, rows)
    home, sizes = ratings["home"].rle().struct.unnest().select("value", "len")
    frame = rows.frame[home].with_columns(
        cs.by_name("id", require_all=False).cast(pl.String),
        prediction=_listed(ratings.select("rater", "label").to_struct(), sizes.to_numpy()),
    )
    fields = rows.fields(reading.fields)
    settings = {
        "order": tuple(reading.order),
        "missing": tuple(reading.missing),
        "ignore_case": reading.ignore_case,
    }
    return Examples(
        "agree",
        frame.drop("row"),
        fields[home] if fields.width else fields,
        tuple(side.input for side in rows.sides),
        (*(note for side in rows.sides for note in side.notes), *labels.notes, *repeats),
        {name: spell_value(value) for name, value in settings.items() if value},
    )


def _listed(ratings: pl.Series, sizes: Ints) -> pl.Series:
    if (sizes == sizes[0]).all():
        return ratings.reshape((-1, int(sizes[0]))).arr.to_list()
    return nest(ratings, sizes)


def _chained(positions: Sequence[Ints], starts: Ints) -> Ints:
    """Each input's positions in its own list, as positions in all the lists one after another."""
    if len(positions) == 1:
        return positions[0]
    return np.concatenate([own + start for own, start in zip(positions, starts, strict=False)])


def _labels(inputs: Sequence[Marks], reading: RaterReading) -> Labels:
    plain = [marks for marks in inputs if not marks.label.dtype.is_nested()]
    if len(plain) == len(inputs):
        return clean(inputs, reading)
    for marks in plain:
        if marks.label.null_count() < len(marks.label):
            remedy = "Give files of one kind."
            raise marks.rows.error("it holds labels, and another file holds spans", remedy)
    return clean_spans(inputs, reading)


def _raters(inputs: Sequence[Marks]) -> pl.Series:
    """Each rating's rater, as an Enum. Files of one person each need not know their names."""
    names = [list(marks.raters) for marks in inputs]
    paths = [PurePath(marks.rows.input.name) for marks in inputs]
    if len(inputs) > 1 and all(len(own) == 1 for own in names):
        by_name = [own for (own,) in names]
        for known in (by_name, [p.stem for p in paths], [p.parent.name for p in paths], paths):
            names = [[str(name)] for name in known]
            if len(set(known)) == len(inputs) or (known is by_name and _are_given(inputs)):
                break
    flat = pl.Series([name for own in names for name in own], dtype=pl.String)
    codes = _chained([marks.rater for marks in inputs], offsets_of(list(map(len, names))))
    return flat.cast(pl.Enum(flat.unique(maintain_order=True))).gather(codes)


def _are_given(inputs: Sequence[Marks]) -> bool:
    """Whether the files name their raters themselves, so that two may well be one person's."""
    named = all("rater" in marks.rows.input.columns for marks in inputs)
    return named and len({marks.raters[0] for marks in inputs}) > 1


def _chosen(raters: pl.Series, names: Sequence[str]) -> list[str]:
    known = raters.unique(maintain_order=True).cast(pl.String).to_list()
    chosen = []
    for name in names:
        found = [name] if name in known else [one for one in known if fold(one) == fold(name)]
        if not found:
            raise InputError(f"there is no rater {name!r}", suggest(name, known))
        chosen += found
    return chosen


def _once_each(ratings: pl.DataFrame, rows: _Rows) -> tuple[pl.DataFrame, list[Note]]:
    """The ratings by item and rater. A repeat is dropped, unless it says something else."""
    home, rater = ratings["home"].to_numpy(), ratings["rater"].to_physical().to_numpy()
    if ((home[1:] > home[:-1]) | ((home[1:] == home[:-1]) & (rater[1:] > rater[:-1]))).all():
        return ratings, []
    key = home.astype(np.int64) * (int(rater.max()) + 1) + rater
    order = np.argsort(key, kind="stable")
    ratings, key = ratings[order], key[order]
    again = np.flatnonzero(key[1:] == key[:-1]) + 1
    if not len(again):
        return ratings, []
    later, earlier = ratings[again], ratings[again - 1]
    if (clash := first_true(later["label"] != earlier["label"])) is not None:
        old, new = earlier["label"][clash], later["label"][clash]
        how = f"as {old!r} and as {new!r}" if isinstance(new, str) else "with different spans"
        raise rows.error(
            later["row"][clash],
            f"is rated twice by {later['rater'][clash]!r}, {how}",
            "Keep one. If the item takes several columns to name, repeat --item-column.",
        )
    note = Note(
        "{count:rating stands twice and counts|ratings stand twice and count} once",
        "{count:,} 个评分重复出现，只计一次",
        count=len(again),
    )
    return ratings.filter(np.diff(key, prepend=-1) > 0), [note]
