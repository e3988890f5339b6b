"""A version's cases in one shape: ``id``, ``text``, ``tokens``, ``reference``, then the fields."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.tasks import ScoredTask
from textgauge.formats import names
from textgauge.formats.cells import as_text, listed, text_of
from textgauge.formats.frozen import CORE, FrozenTable, Layout, Manifest, Version, digest
from textgauge.formats.layouts import squad
from textgauge.formats.layouts.annotations import objects_in
from textgauge.formats.request import Reading
from textgauge.formats.source import Source
from textgauge.formats.table import Table, first_true
from textgauge.testset.intake import read_as
from textgauge.testset.store import Content

OWN = ("id", "text", "tokens", "reference")

_TAKEN = names.names("tokens suggestion").union(*names.ID[:2], names.TEXT[0], names.REFERENCE[0])


@dataclass(frozen=True, eq=False)
class Cases:
    task: ScoredTask
    frame: pl.DataFrame
    aliases: Mapping[str, str] = field(default_factory=dict)
    has_own_ids: bool = True
    """False for a whole file that has none. Predictions meet its cases by row."""
    notes: tuple[Note, ...] = ()

    @classmethod
    def read(cls, task: ScoredTask, files: Sequence[Table | Source], reading: Reading) -> "Cases":
        """Cases without ids are named after their texts, or else numbered."""
        read = [read_as(task, file, reading) for file in files]
        cases = cls.together([cls(task, frame) for frame in map(_frame, read, files)])
        is_listed = task in {"classification", "generation"} and cases.has_lists
        if is_listed and (cases["reference"].list.len() == 1).all():
            cases = cases.with_columns(reference=cases["reference"].list.first())
        ids = cases.frame.get_column("id", default=pl.Series(dtype=pl.String).clear(len(cases)))
        if ids.has_nulls():
            numbers = pl.int_range(1, len(cases) + 1, eager=True).cast(pl.String)
            ids = ids.fill_null(numbers if cases.texts.has_nulls() else ids_for(cases.texts))
        if (row := first_true(ids.is_duplicated())) is not None:
            remedy = "Give every case an id of its own."
            raise InputError(f"the id {ids[row]!r} stands in two of the files", remedy)
        return cls(
            task,
            cases.frame.select(ids.alias("id"), pl.exclude("id")),
            {} if task == "ratings" else _aliases(read[0], files[0], reading),
            "id" in cases.frame,
            tuple(note for examples in read for note in examples.notes),
        )

    @classmethod
    def stored(
        cls, manifest: Manifest, version: Version, part: str = CORE, task: ScoredTask | None = None
    ) -> "Cases":
        task = task or task_of(manifest, version)
        return cls.read(task, [manifest.open(version.name, part)], Reading())

    @classmethod
    def every_part(
        cls, manifest: Manifest, version: Version, task: ScoredTask | None = None
    ) -> dict[str, "Cases"]:
        return {part: cls.stored(manifest, version, part, task) for part in version.parts}

    @classmethod
    def together(cls, parts: Sequence["Cases"]) -> "Cases":
        """A field that is of several types becomes text, and a label among lists a list."""
        frames = [part.frame for part in parts]
        for name in {name for frame in frames for name in frame.columns}:
            kinds = {frame.schema[name] for frame in frames if name in frame} - {pl.Null()}
            if len(kinds) > 1:
                frames = [f.with_columns(_general(f[name])) if name in f else f for f in frames]
        return cls(parts[0].task, pl.concat(frames, how="diagonal_relaxed"), parts[0].aliases)

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, column: str) -> pl.Series:
        return self.frame.get_column(column)

    @property
    def has_lists(self) -> bool:
        return self.frame.schema.get("reference") == pl.List

    @property
    def has_tags(self) -> bool:
        return self.task in {"ner", "tagging"} and self["reference"].dtype == pl.List(pl.String)

    @property
    def echoes(self) -> list[str]:
        """The columns that only repeat the text, under its name in the released file."""
        texts = self.texts
        same = [c.name for c in self.frame if c.name not in OWN and c.equals(texts)]
        return [] if texts.has_nulls() else same

    @property
    def fields(self) -> list[str]:
        return self.frame.drop(*OWN, *self.echoes, strict=False).columns

    @property
    def texts(self) -> pl.Series:
        texts = self.frame.get_column("text", default=pl.Series(dtype=pl.String).clear(len(self)))
        return texts.fill_null(self["tokens"].list.join(" ")) if "tokens" in self.frame else texts

    @property
    def labels(self) -> list[str]:
        if self.task not in {"classification", "ner", "tagging"}:
            return []
        found = (
            self["reference"].explode(empty_as_null=False) if self.has_lists else self["reference"]
        )
        if self.task == "ner":
            is_tags = found.dtype == pl.String
            found = found.str.extract("^.[-_](.+)") if is_tags else found.struct.field("label")
        return found.drop_nulls().unique().sort().to_list()

    @property
    def answers(self) -> list[list[Any]]:
        """Each reference as a list, in one order where order means nothing."""
        if "reference" not in self.frame:
            return [[] for _ in range(len(self))]
        cells = self["reference"].to_list()
        if not self.has_lists:
            return [[cell] for cell in cells]
        return cells if self.has_tags else [sorted(cell or (), key=str) for cell in cells]

    @property
    def keys(self) -> pl.Series:
        """What a case is known by in every version, until its text or its reference changes."""
        rows = zip(self["id"], self.texts, self.answers, strict=True)
        return pl.Series("key", [digest(row)[:16] for row in rows], pl.String)

    def content(self) -> Content:
        rows = self.frame if self.has_own_ids else self.frame.drop("id")
        rows = rows.rename({"reference": "rating"}) if self.task == "ratings" else rows
        return Content(rows, Layout(aliases=self.aliases), len(self))

    def filter(self, chosen: pl.Series) -> "Cases":
        return Cases(self.task, self.frame.filter(chosen), self.aliases)

    def among(self, other: "Cases") -> pl.Series:
        return self["id"].is_in(other["id"].implode())

    def with_columns(self, **columns: pl.Series) -> "Cases":
        return replace(self, frame=self.frame.with_columns(**columns))


def task_of(manifest: Manifest, version: Version) -> ScoredTask:
    if (task := manifest.task_of(version)) is None:
        problem = f"no column of {version.name} is known to hold the reference"
        remedy = "Release its file again under a new name, with --reference-column."
        raise InputError(problem, remedy, file=manifest.folder)
    return task


def ids_for(texts: pl.Series) -> pl.Series:
    """The same text gets the same id on any day and machine. Its repeats are numbered."""
    ids = pl.DataFrame({"id": ["t" + digest(text)[:12] for text in texts]}, {"id": pl.String})
    nth = pl.int_range(1, pl.len() + 1).over("id")
    return ids.select(
        pl.when(nth > 1).then(pl.format("{}-{}", "id", nth)).otherwise("id").alias("id")
    )["id"]


def _frame(examples: Examples, file: Table | Source) -> pl.DataFrame:
    own = [examples[name] for name in OWN if name in examples]
    fields = [*examples.fields, *_unscored(examples, file)]
    return pl.DataFrame(
        [*own, *(c.alias(f"meta_{c.name}") if _is_taken(c.name) else c for c in fields)]
    )


def _unscored(examples: Examples, file: Table | Source) -> Iterator[pl.Series]:
    """What scoring has no use for, but a model may: a passage, or nested values as JSON."""
    if isinstance(file, Source):
        return
    used = examples.inputs[0].columns
    if squad.claims(file):
        paragraphs = (p for row in file.records() for p in objects_in(row.get("paragraphs", [row])))
        passages = pl.Series("context", [text_of(p.get("context")) for p in paragraphs], pl.String)
        yield passages.gather(examples.fields["paragraph"].cast(pl.Int64) - 1)
    elif used.get("reference") in file.columns and len(file) == len(examples):
        for name in filter(file.is_nested, file.columns):
            if name not in {*used.values(), *examples.fields.columns, "meta", "metadata"}:
                yield pl.Series(name, list(map(text_of, file.values(name))), pl.String)


def _aliases(examples: Examples, file: Table | Source, reading: Reading) -> dict[str, str]:
    found = dict(file.aliases) if isinstance(file, FrozenTable) else {}
    for own, chosen in (("id", reading.id_column), ("reference", reading.reference_column)):
        if column := examples.inputs[0].columns.get(own):
            found |= {str(name): own for name in (column, chosen) if name and name not in OWN}
    return found


def _is_taken(field: str) -> bool:
    name = names.fold(field)
    return name in _TAKEN or bool(names.NUMBERED_REFERENCE.fullmatch(name))


def _general(column: pl.Series) -> pl.Series:
    if column.name != "reference":
        return as_text(column)
    return column if column.dtype == pl.List else listed(column)
