"""How well automatic metrics, and a model judge's scores, track the people."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from textgauge.analysis.counted import count
from textgauge.analysis.plan import make_plan
from textgauge.core.arrays import Floats
from textgauge.core.errors import InputError, listing, suggest
from textgauge.core.examples import Examples
from textgauge.core.metric import Metric
from textgauge.core.results import Score
from textgauge.formats import names
from textgauge.formats.align import check_filled
from textgauge.formats.cells import as_keys
from textgauge.formats.ratings import numbers_in
from textgauge.formats.request import Reading
from textgauge.formats.side import id_column
from textgauge.formats.table import VALUE, Table, first_true
from textgauge.formats.tables import read_table
from textgauge.inference.settings import Inference
from textgauge.study import measures
from textgauge.study.records import Protocol
from textgauge.study.result import Unblinded

_SYSTEM = names.names("system system_name model model_name 系统 模型")

Judged = dict[str, dict[tuple[str, str], float | None]]
"""For each column of scores, the score of each case and system."""


@dataclass(frozen=True)
class Tracking:
    """One automatic measure against the raters' mean on one criterion, output by output."""

    measure: str
    criterion: str
    n: int
    unscored: int
    """Outputs that the people rated and the measure did not."""
    scores: Mapping[str, Score]

    def __getitem__(self, coefficient: str) -> Score:
        return self.scores[coefficient]

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "scores": {name: s.to_dict() for name, s in self.scores.items()}}


def track(
    rated: Unblinded, metrics: Mapping[str, Metric], judged: Judged, inference: Inference
) -> Iterator[Tracking]:
    """A judge's column that is named for a criterion is set against that one alone."""
    outputs = [(row, system) for row, item in enumerate(rated.items) for system in item.systems]
    rows, criteria = [row for row, _ in outputs], rated.folder.protocol.names
    cases = [rated.cases[row] for row in rows]
    found = [(n, values[rows], criteria) for n, values in _automatic(rated, metrics).items()]
    for column, scores in judged.items():
        values = np.array([scores.get((rated.cases[row], s)) for row, s in outputs], float)
        if np.isnan(values).all():
            remedy = f"Give it the study's ids, such as {listing(dict.fromkeys(cases), 3)}."
            raise InputError(f"the judge's {column} scores none of the rated outputs", remedy)
        found.append(
            ("judge", values, [column])
            if column in criteria
            else (f"judge: {column}", values, criteria)
        )
    for measure, values, against in found:
        for criterion in against:
            people = rated.means[rows, criteria.index(criterion)]
            scored = int(np.isfinite(values + people).sum())
            unscored = int(np.isfinite(people).sum()) - scored
            yield Tracking(
                measure,
                criterion,
                scored,
                unscored,
                measures.correlations(values, people, cases, inference),
            )


def _automatic(rated: Unblinded, metrics: Mapping[str, Metric]) -> dict[str, Floats]:
    if not metrics:
        return {}
    if not all(item.references for item in rated.items):
        remedy = "Give scores made elsewhere with --judge."
        raise InputError("the study was made without references, which metrics need", remedy)
    texts = {
        "prediction": [item.output for item in rated.items],
        "reference": [item.references for item in rated.items],
        "text": [item.source for item in rated.items],
    }
    examples = Examples("generation", pl.DataFrame(texts))
    scores = count(make_plan(examples, metrics), examples).per_example()
    for name in metrics.keys() - set(scores.columns):
        raise InputError(f"{name} gives no score to a single output", "Leave it out.")
    return {column.name: column.to_numpy() for column in scores}


def read_judge(
    sources: Sequence[Any] | Mapping[str, Any],
    columns: Sequence[str],
    systems: Sequence[str],
    protocol: Protocol,
) -> Judged:
    """Tables with a column that names the system, or else one table for each system in turn."""
    whose: Sequence[str | None] = [None] * len(sources)
    if isinstance(sources, Mapping):
        whose, sources = list(sources), list(sources.values())
    elif len(sources) == len(systems):
        whose = systems
    judged: Judged = {}
    known = [*_SYSTEM, *columns, *protocol.names]
    for system, source in zip(whose, sources, strict=True):
        role = "data" if hasattr(source, "columns") else "judge"
        table = read_table(source, role, Reading(), names=known)
        check_filled(table)
        keys = _outputs_of(table, system, systems)
        for name, column in _score_columns(table, columns, protocol).items():
            judged.setdefault(name, {}).update(zip(keys, numbers_in(table, column), strict=True))
    return judged


def _outputs_of(table: Table, system: str | None, systems: Sequence[str]) -> list[tuple[str, str]]:
    """Each row's case and system. Rows of systems that the study lacks go unused."""
    column = table.find([_SYSTEM], option="a single column named system")
    typed = as_keys(table[column]).fill_null("") if column else pl.Series(dtype=pl.String)
    known = {names.fold(name): name for name in systems}
    writers = typed.replace(
        {name: known.get(names.fold(name), name) for name in typed.unique() if name not in systems}
    )
    # Beside one system's scores, a column called "model" may well name the judge.
    if system is not None and not writers.is_in(systems).any():
        writers = pl.repeat(system, len(table), eager=True)
    if writers.is_empty():
        remedy = (
            f"Add a column named system, or give a file for each of {listing(systems)} in turn."
        )
        raise table.error("it does not say which system each score is for", remedy)
    if not writers.is_in(systems).any():
        raise table.error(f"the study has no system {writers[0]!r}", suggest(writers[0], systems))
    keys = pl.DataFrame({"system": writers})
    if ids := id_column(table, Reading()):
        keys = keys.select(as_keys(table[ids]).alias("id"), "system")
    else:
        keys = keys.select(
            pl.cum_count("system").over("system").cast(pl.String).alias("id"), "system"
        )
    if (row := first_true(~keys.to_struct().is_first_distinct())) is not None:
        raise table.error("this output is scored twice", "Keep one row for each.", row=row)
    return keys.rows()


def _score_columns(table: Table, chosen: Sequence[str], protocol: Protocol) -> dict[str, str]:
    criteria = {
        column: one.name
        for one in protocol.criteria
        if (column := table.named(one.name) or table.named(one.title))
    }
    if table.columns[-1] == VALUE and not table.headed:
        return {"score": VALUE}
    found = [table.find((), name, option="") for name in chosen] or list(criteria)
    found = found or [table.find(names.RATING, option="--judge-column")]
    if None in found:
        problem = (
            f"no column is known to hold the scores: its columns are {listing(table.columns, 20)}"
        )
        raise table.error(problem, "Name one with --judge-column.")
    return {criteria.get(column, column): column for column in filter(None, found)}
