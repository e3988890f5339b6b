"""A version's cases in one shape: ``id``, ``text``, ``tokens``, ``reference``, then the fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from textgauge.core.errors import InputError
from textgauge.core.examples import Examples
from textgauge.core.tasks import ScoredTask
from textgauge.formats import names
from textgauge.formats.cells import as_text, listed
from textgauge.formats.frozen import CORE, Layout, Manifest, Version, digest
from textgauge.formats.request import Reading
from textgauge.testset.intake import read_as
from textgauge.testset.store import Content

OWN = ("id", "text", "tokens", "reference")

_TAKEN = names.names("tokens suggestion").union(*names.ID[:2], names.TEXT[0], names.REFERENCE[0])


@dataclass(frozen=True, eq=False)
class Cases:
    task: ScoredTask
    frame: pl.DataFrame

    @classmethod
    def of(cls, examples: Examples, task: ScoredTask) -> "Cases":
        """Cases without ids are named after their texts, or else numbered."""
        own = examples.frame.select(name for name in OWN if name in examples)
        fields = (
            column.alias(f"meta_{column.name}") if _is_taken(column.name) else column
            for column in examples.fields
        )
        cases = cls(task, pl.DataFrame([*own, *fields]))
        if (
            task == "classification"
            and cases.has_lists
            and (own["reference"].list.len() == 1).all()
        ):
            cases = cases.with_columns(reference=cases["reference"].list.first())
        if "id" in examples:
            return cases
        texts = cases.texts
        ids = pl.int_range(1, len(texts) + 1, eager=True) if texts.has_nulls() else ids_for(texts)
        return cls(task, pl.DataFrame([ids.cast(pl.String).alias("id"), *cases.frame]))

    @classmethod
    def stored(
        cls, manifest: Manifest, version: Version, part: str = CORE, task: ScoredTask | None = None
    ) -> "Cases":
        task = task or task_of(manifest, version)
        return cls.of(read_as(task, manifest.open(version.name, part), Reading()), task)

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
        return cls(parts[0].task, pl.concat(frames, how="diagonal_relaxed"))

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
    def fields(self) -> list[str]:
        """Less any that only repeats the text under its name in the released file."""
        texts = self.texts
        return [c.name for c in self.frame if c.name not in OWN and not c.equals(texts)]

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
        rows = self.frame.rename({"reference": "rating"}) if self.task == "ratings" else self.frame
        return Content(rows, Layout(), len(self))

    def filter(self, chosen: pl.Series) -> "Cases":
        return Cases(self.task, self.frame.filter(chosen))

    def among(self, other: "Cases") -> pl.Series:
        return self["id"].is_in(other["id"].implode())

    def with_columns(self, **columns: pl.Series) -> "Cases":
        return Cases(self.task, self.frame.with_columns(**columns))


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


def _is_taken(field: str) -> bool:
    name = names.fold(field)
    return name in _TAKEN or bool(names.NUMBERED_REFERENCE.fullmatch(name))


def _general(column: pl.Series) -> pl.Series:
    if column.name != "reference":
        return as_text(column)
    return column if column.dtype == pl.List else listed(column)
