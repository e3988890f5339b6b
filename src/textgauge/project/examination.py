"""What lies behind one evaluation's scores: errors, curves, bad cases, and the data's hashes."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from textgauge.analysis.cases import Casebook, Filter
from textgauge.analysis.errors import explain, headline
from textgauge.core.arrays import Ints
from textgauge.core.faults import Case, Errors
from textgauge.core.notes import Note
from textgauge.formats.folders import files_of
from textgauge.formats.frozen import version_of
from textgauge.metrics.classification.curves import Curve, precision_recall_curves
from textgauge.project.file import Project
from textgauge.project.measurement import Measurement

_MOST_CASES = 40
_MOST_CASES_IN_ALL = 160
_MOST_CURVES = 5
_CURVE_POINTS = 100
_ROWS_PER_DIGEST = 50_000


@dataclass(frozen=True)
class DataFile:
    role: str
    name: str
    """As the project file spells it, and the version that ``@latest`` stood for."""
    sha256: str
    """Of its bytes; for shards, of one after another. A frozen test set has its own."""


@dataclass(frozen=True, eq=False)
class Examination:
    project: Project
    name: str
    measured: Measurement
    today: date
    _priced: dict[str, Errors | None] = field(default_factory=dict)

    @cached_property
    def metric(self) -> str:
        """The metric that errors are priced by, and cases ordered by."""
        return headline(self.measured.candidate)

    def errors_by(self, metric: str) -> Errors | None:
        if metric not in self._priced and metric in self.measured.result.scores:
            self._priced[metric] = explain(self.measured.candidate, metric)
        return self._priced.get(metric)

    @property
    def errors(self) -> Errors | None:
        return self.errors_by(self.metric)

    @cached_property
    def baseline_errors(self) -> Errors | None:
        baseline = self.measured.baseline
        return baseline and explain(baseline, self.metric, by_label=False)

    @cached_property
    def curves(self) -> Mapping[str, Curve]:
        """The precision-recall curves of the weakest labels, if the candidate gave scores."""
        examples = self.measured.candidate.examples
        curves = precision_recall_curves(examples, _CURVE_POINTS) if "scores" in examples else {}
        weakest = sorted(curves, key=lambda label: curves[label].average_precision)
        return {label: curves[label] for label in weakest[:_MOST_CURVES]}

    @cached_property
    def cases(self) -> list[tuple[Case, bool]]:
        """The worst of each kind and label and of the regressions, and whether each regressed."""
        candidate, baseline = self.measured.candidate, self.measured.baseline
        most = min(_MOST_CASES, max(_MOST_CASES_IN_ALL // len(self.project.evaluations), 1))
        book, paired = Casebook(candidate), Casebook(candidate, baseline)
        regressed = paired.select(Filter()) if baseline else np.empty(0, np.intp)
        queues = [regressed, *(book.select(wanted) for wanted in self._filters())]
        in_turn = chain.from_iterable(zip_longest(*(queue[:most].tolist() for queue in queues)))
        rows = np.array([row for row in dict.fromkeys(in_turn) if row is not None][:most], np.intp)
        found = zip(
            self._with_strata(paired.cases(rows), rows),
            np.isin(rows, regressed).tolist(),
            strict=True,
        )
        return [(case, worse) for case, worse in found if worse or self._is_bad(case)]

    @cached_property
    def test_set(self) -> str:
        """A hash of the examples and their references, whatever file or format they came in."""
        frame = self.measured.candidate.examples.frame
        given = [name for name in ("id", "text", "tokens", "reference") if name in frame]
        digest = hashlib.sha256(str(frame.height).encode())
        for rows in frame.select(given).iter_slices(_ROWS_PER_DIGEST):
            digest.update(rows.write_ndjson().encode())
        return digest.hexdigest()

    @cached_property
    def staleness(self) -> tuple[Note, ...]:
        """Why the test set needs a refresh, if it is a frozen one."""
        evaluation, locate = self.project.evaluations[self.name], self.project.locate
        frozen = [path for path in map(locate, evaluation.reference) if version_of(path)]
        if not frozen:
            return ()
        from textgauge.testset.rot import staleness

        return staleness(frozen[0], self.today, evaluation.traffic and locate(evaluation.traffic))

    @cached_property
    def files(self) -> list[DataFile]:
        evaluation = self.project.evaluations[self.name]
        given = [
            *(("reference", reference) for reference in evaluation.reference),
            ("baseline", evaluation.baseline),
            ("candidate", evaluation.candidate),
            ("meta", evaluation.meta),
        ]
        return [_hashed(role, name, self.project.locate(name)) for role, name in given if name]

    def _with_strata(self, cases: Sequence[Case], rows: Ints) -> Iterator[Case]:
        """Each case with the strata that it is in as its fields."""
        candidate = self.measured.candidate
        examples = candidate.examples.take(rows)
        values = {f.name: f.values(examples) for f in candidate.plan.stratifiers if len(rows)}
        for place, case in enumerate(cases):
            yield replace(case, fields={name: found[place] for name, found in values.items()})

    def _filters(self) -> Iterator[Filter]:
        if errors := self.errors:
            yield from (Filter(kind=kind) for kind in errors.kinds)
            for label, kinds in errors.labels.items():
                yield Filter(label=label, kind=next(iter(kinds)))
        yield Filter()

    def _is_bad(self, case: Case) -> bool:
        score = self.measured.standings[self.metric].score
        perfect = score.scale.high if score.higher_is_better else score.scale.low
        return bool(case.kinds) or case.score not in {None, perfect}


def _hashed(role: str, name: str, source: str) -> DataFile:
    if version := version_of(source):
        return DataFile(role, name.replace("@latest", f"@{version.name}"), version.hash)
    paths = [path for file in files_of(source) if (path := Path(file).expanduser()).is_file()]
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return DataFile(role, name, digest.hexdigest() if paths else "")
