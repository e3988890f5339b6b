"""What lies behind one evaluation's scores: errors, curves, and the data's hashes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from textgauge.analysis.errors import explain, find_faults, headline
from textgauge.core.faults import Errors
from textgauge.core.notes import Note
from textgauge.formats.folders import files_of
from textgauge.formats.frozen import version_of
from textgauge.metrics.classification.curves import Curve, precision_recall_curves
from textgauge.project.file import Project
from textgauge.project.measurement import Measurement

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
        candidate = self.measured.candidate
        if metric not in self._priced and metric in candidate.plan.metrics:
            # Generation's faults are slow to find, and the same under every metric.
            is_text = candidate.plan.task == "generation"
            if is_text and (faults := find_faults(candidate, self.metric)):
                candidate.diagnoses[metric] = faults
            self._priced[metric] = explain(candidate, metric)
        return self._priced.get(metric)

    @property
    def errors(self) -> Errors | None:
        return self.errors_by(self.metric)

    @cached_property
    def baseline_errors(self) -> Errors | None:
        baseline = self.measured.baseline
        return explain(baseline, self.metric, by_label=False) if baseline else None

    @cached_property
    def curves(self) -> Mapping[str, Curve]:
        """The precision-recall curves of the weakest labels, if the candidate gave scores."""
        examples = self.measured.candidate.examples
        curves = precision_recall_curves(examples, _CURVE_POINTS) if "scores" in examples else {}
        weakest = sorted(curves, key=lambda label: curves[label].average_precision)
        return {label: curves[label] for label in weakest[:_MOST_CURVES]}

    @cached_property
    def test_set(self) -> str:
        """A hash of the examples and their references, whatever their format and ids' order."""
        frame = self.measured.candidate.examples.frame
        given = [name for name in ("id", "text", "tokens", "reference") if name in frame]
        digest = hashlib.sha256(str(frame.height).encode())
        frame = frame.select(given).sort("id") if "id" in frame else frame.select(given)
        for rows in frame.iter_slices(_ROWS_PER_DIGEST):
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


def _hashed(role: str, name: str, source: str) -> DataFile:
    if version := version_of(source):
        return DataFile(role, name.replace("@latest", f"@{version.name}"), version.hash)
    paths = [path for file in files_of(source) if (path := Path(file).expanduser()).is_file()]
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return DataFile(role, name, digest.hexdigest() if paths else "")
