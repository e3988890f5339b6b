"""A test set that stays fresh, in frozen versions."""

import datetime as dt
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from textgauge.analysis.plan import MetricLike, name_metrics
from textgauge.analysis.systems import Brief
from textgauge.api.arguments import several, split_options, system_names
from textgauge.api.shown import Answer
from textgauge.core.errors import InputError
from textgauge.core.tasks import ScoredTask, scored_task
from textgauge.formats.frozen import CORE, LATEST, Manifest
from textgauge.formats.request import Reading
from textgauge.formats.sheets import write_table
from textgauge.formats.times import DateOrder, TimeReading, as_times
from textgauge.testset import ageing, changes, records, refresh, release, rot, split, store
from textgauge.testset.cases import Cases, task_of
from textgauge.testset.duplicates import Likeness
from textgauge.testset.traffic import Log

Day = dt.date | str | None
Metrics = MetricLike | Iterable[MetricLike] | None


class TestSet:
    """The test set in `folder`. Each method is the ``textgauge testset`` command of its name.

    A `date` is today unless given. A version may be ``"latest"``.
    """

    __test__ = False  # Tells pytest that this is no class of tests.

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()

    def release(
        self,
        version: str,
        file: Any,
        *,
        task: str | None = None,
        add: bool = False,
        preview: bool = False,
        message: str = "",
        date: Day = None,
        **options: Any,
    ) -> Answer[release.Release]:
        """Freeze a file or a data frame. With `add`, its labelled rows join the latest version."""
        done = release.release(
            self.folder,
            version,
            file,
            task=_task(task),
            add=add,
            preview=preview,
            date=_day(date),
            message=message,
            reading=split_options(options)[0],
        )
        return Answer(done)

    def verify(self) -> Answer[store.Verified]:
        """Raises `InputError` if anything has changed since it was stored."""
        return Answer(store.verify(self.folder))

    def list(self, model: str | None = None) -> Answer[records.History]:
        """The versions and the records. With a `model`, just its release record."""
        return Answer(records.history(self._manifest(), model))

    def diff(self, old: str | None = None, new: str = LATEST) -> Answer[changes.Changes]:
        """What was added, removed, relabelled and moved. Without `old`, since the parent."""
        return Answer(changes.diff(self._manifest(), old, new))

    def cases(
        self,
        version: str = LATEST,
        *,
        task: str | None = None,
        output: str | PathLike[str] | None = None,
    ) -> pl.DataFrame:
        """A row per case, for a model to run on. ``"v1:regression"`` is that part's."""
        manifest, (name, part) = self._manifest(), _with_part(version)
        rows = Cases.stored(manifest, manifest.version(name), part, _task(task)).content().rows
        if output is not None:
            write_table(rows, _new_file(output))
        return rows

    def refresh(
        self,
        log: Any,
        output: str | PathLike[str],
        *,
        size: int = 1000,
        days: int = 30,
        by: str | Iterable[str] | None = None,
        exclude: Any = None,
        similarity: float = Likeness.least,
        seed: int = 0,
        task: str | None = None,
        date: Day = None,
        **options: Any,
    ) -> Answer[refresh.Batch]:
        """Draw recent queries that the set and the files to `exclude` lack, for labelling."""
        batch = refresh.refresh(
            self._manifest(),
            _log(log, date, days, **options),
            _new_file(output),
            size=size,
            by=tuple(dict.fromkeys(several(by))),
            exclude=[exclude] if hasattr(exclude, "columns") else several(exclude),
            likeness=Likeness(similarity),
            seed=seed,
            task=_task(task),
        )
        return Answer(batch)

    def record(
        self,
        prediction: Any,
        *,
        model: str | None = None,
        version: str = LATEST,
        metrics: Metrics = None,
        pass_mark: float | None = None,
        unit: str | None = None,
        task: str | None = None,
        date: Day = None,
        **options: Any,
    ) -> Answer[records.Recorded]:
        """Score a model, and note which cases it passed, by the first of the `metrics`."""
        reading, inference = split_options(options)
        judged = self._judge(version, prediction, reading, task, metrics, unit)
        model = model or system_names([prediction])[0]
        return Answer(
            records.record(
                self.folder, judged, inference, model=model, date=_day(date), pass_mark=pass_mark
            )
        )

    def age(
        self,
        *,
        days: int = 90,
        release: str | None = None,
        retire_unsolved: bool = False,
        review: str | PathLike[str] | None = None,
        prediction: Any = None,
        metrics: Metrics = None,
        unit: str | None = None,
        date: Day = None,
        **options: Any,
    ) -> Answer[ageing.Ageing]:
        """Preview what time has settled. With `release`, a new version's name, apply it."""
        manifest, (reading, inference) = self._manifest(), split_options(options)
        if release is not None:
            store.check_name(manifest, release)
        scored = {}
        if prediction is not None:
            judged = self._judge(manifest.version().name, prediction, reading, None, metrics, unit)
            scored[system_names([prediction])[0] or "prediction"] = judged
        found = ageing.survey(manifest, _day(date), days, scored, inference)
        if review is not None:
            found = ageing.write_review(manifest, found, _new_file(review))
        if release is not None:
            found = ageing.apply(self.folder, found, release, retire_unsolved=retire_unsolved)
        return Answer(found)

    def rot(
        self,
        log: Any = None,
        *,
        version: str = LATEST,
        days: int = 30,
        by: str | Iterable[str] | None = None,
        seed: int = 0,
        date: Day = None,
        **options: Any,
    ) -> Answer[rot.Rot]:
        """The set's age and, given a traffic log, how far it has drifted."""
        manifest = self._manifest()
        recent = None if log is None else _log(log, date, days, **options)
        chosen = manifest.version(version)
        return Answer(
            rot.measure_rot(manifest, chosen, _day(date), recent, by=several(by), seed=seed)
        )

    def split(
        self,
        old: str,
        baseline: Any,
        new: str,
        candidate: Any,
        *,
        metrics: Metrics = None,
        unit: str | None = None,
        task: str | None = None,
        **options: Any,
    ) -> Answer[split.Splits]:
        """The change from `baseline` on version `old` to `candidate` on `new`, by its cause."""
        reading, inference = split_options(options)
        first = self._judge(old, baseline, reading, task, metrics, unit)
        alike = Brief(metrics=first.counted.plan.metrics, unit=unit)
        second = records.judge(
            self._manifest(), *_with_part(new), candidate, alike, reading, first.cases.task
        )
        return Answer(split.split(first, second, inference))

    def _manifest(self) -> Manifest:
        return Manifest.read(self.folder)

    def _judge(
        self,
        version: str,
        prediction: Any,
        reading: Reading,
        task: str | None,
        metrics: Metrics,
        unit: str | None,
    ) -> records.Judged:
        manifest, (name, part) = self._manifest(), _with_part(version)
        known = _task(task) or task_of(manifest, manifest.version(name))
        brief = Brief(metrics=name_metrics(known, several(metrics)), unit=unit)
        return records.judge(manifest, name, part, prediction, brief, reading, known)


def _with_part(version: str) -> tuple[str, str]:
    name, _, part = version.partition(":")
    return name, part or CORE


def _new_file(given: str | PathLike[str]) -> Path:
    if (path := Path(given).expanduser()).exists():
        remedy = "It may hold someone's labels. Choose another name, or delete it."
        raise InputError("the file exists", remedy, file=path)
    return path


def _task(name: str | None) -> ScoredTask | None:
    return None if name is None else scored_task(name)


def _day(given: Day) -> dt.date:
    found = given or dt.date.today()
    if isinstance(found, str):
        found = as_times(pl.Series([found]), TimeReading()).instants.item()
    if not isinstance(found, dt.date) or not 1970 <= found.year < 3000:
        raise InputError(
            f"{str(given)!r} is not a date from 1970 to 2999", "Write it like 2027-01-31."
        )
    return dt.date(found.year, found.month, found.day)


def _log(
    source: Any,
    date: Day,
    days: int,
    *,
    time_column: str | int | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    **options: Any,
) -> Log:
    return Log(
        source=source,
        date=_day(date),
        days=days,
        time_column=time_column,
        reading=split_options(options)[0],
        times=TimeReading(timezone or TimeReading.timezone, date_order),
    )
