"""Double-blind rating of generated text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import polars as pl

from textgauge.analysis.plan import MetricLike, name_metrics
from textgauge.api.arguments import requests_for, several, split_options, system_names
from textgauge.api.shown import Shown
from textgauge.core.errors import InputError, suggest
from textgauge.core.notes import Note
from textgauge.formats.request import Reading
from textgauge.formats.sheets import write_table
from textgauge.formats.source import is_path
from textgauge.study.cases import read_cases, read_known
from textgauge.study.collecting import Receipt, collect
from textgauge.study.folder import Folder
from textgauge.study.protocol import Options
from textgauge.study.records import MAIN, Decision
from textgauge.study.result import Outcome, Unblinded, ratings_table, unblind
from textgauge.study.sampling import start
from textgauge.study.status import Status, advance, status_of
from textgauge.study.tracking import Tracking, read_judge, track

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View

FilePath = str | PathLike[str]

USUAL_METRICS = ("bleu", "chrf", "rougeL")


class Progress(Status, Shown):
    """Who owes what, how the raters have done so far, and the next `step`."""

    def view(self) -> "View":
        from textgauge.report.terminal import study

        return study.status_view(self)


class Unblinding(Outcome, Shown):
    """``scores[system][criterion]``, and ``differences[baseline, candidate][criterion]``."""

    def view(self) -> "View":
        from textgauge.report.terminal import study

        return study.outcome_view(self)


@dataclass(frozen=True, repr=False)
class Correlations(Shown):
    """``correlations[measure, criterion]["spearman"]`` is a `Score`."""

    rows: Sequence[Tracking]

    def __getitem__(self, key: tuple[str, str]) -> Tracking:
        return {(row.measure, row.criterion): row for row in self.rows}[key]

    def to_dict(self) -> dict[str, Any]:
        return {"correlations": [row.to_dict() for row in self.rows]}

    def view(self) -> "View":
        from textgauge.report.terminal import study

        return study.tracking_view(self.rows)


class Study:
    """A study's folder. Its methods are the subcommands of ``textgauge study``."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        self.notes: list[Note] = []
        """What `new` had to say about the cases."""

    @classmethod
    def new(
        cls,
        folder: FilePath,
        systems: Mapping[str, Any] | Sequence[FilePath],
        *,
        reference: Any = None,
        source: Any = None,
        known: Any = None,
        **options: Any,
    ) -> Self:
        """Sample the cases, and write each rater's packet for the first round.

        Args:
            folder: A new folder. Only what is under ``packets`` and ``discuss`` goes to raters.
            systems: Each system's file, or by name each system's file or texts. Differences are
                each later system minus each earlier one.
            reference: A file, several files, or the texts.
            source: The systems' inputs, unless they stand beside the outputs or the reference.
            known: A table of outputs with an expert's scores, to plant in the main round.
            options: The command's other options, such as ``cases``, ``raters`` or ``criteria``.
        """
        given = {name: value for name, value in options.items() if value is not None}
        own = {
            field.name: given.pop(field.name) for field in fields(Options) if field.name in given
        }
        known_options = [field.name for field in (*fields(Options), *fields(Reading))]
        for name in given.keys() - set(known_options):
            raise InputError(f"there is no option {name!r}", suggest(name, known_options))
        settings, reading = Options(**own), Reading(**given)
        protocol = settings.protocol()
        named = _named(systems)
        asked = requests_for("generation", list(named.values()), reading, reference=reference)
        outputs = {name: one.prediction for name, one in zip(named, asked, strict=True)}
        cases = read_cases(outputs, asked[0].references, source, reading)
        answers = [] if known is None else read_known(known, protocol, reading)
        study = cls(folder)
        study.notes = start(study.folder, cases, answers, settings)
        return study

    def status(self) -> Progress:
        return Progress(**vars(status_of(Folder.open(self.folder))))

    def collect(self, *files: FilePath, replace: bool = False) -> list[Receipt]:
        """Store the ratings in returned files, or in folders of them.

        A score that differs from a stored one is refused, unless it is to `replace` it.
        """
        with Folder.changing(self.folder) as folder:
            return collect(folder, list(map(Path, files)), replacing=replace)

    def next(self, *, again: bool = False) -> list[Path]:
        """Close the round and write the next one's files; with `again`, another calibration."""
        with Folder.changing(self.folder) as folder:
            return advance(folder, again=again)

    def admit(self, rater: str, reason: str = "") -> None:
        """Keep a rater who failed this round's check, or was dropped. The result will say so."""
        self._decide(rater, "admit", reason)

    def drop(self, rater: str, reason: str = "") -> None:
        """Go on without a rater. Their ratings stay stored, and do not count."""
        self._decide(rater, "drop", reason)

    def result(self, *, unfinished: bool = False, **options: Any) -> Unblinding:
        """Unblind the study. `options` are those of intervals, such as ``confidence``."""
        outcome = unblind(*self._opened(unfinished), split_options(options)[1])
        return Unblinding(**vars(outcome))

    def ratings(self, output: FilePath | None = None, *, unfinished: bool = False) -> pl.DataFrame:
        """The main round, unblinded: a row for each case, system and rater. Also to `output`."""
        folder, standing = self._opened(unfinished)
        table = ratings_table(folder, standing)
        if output is not None:
            folder.check_outside(Path(output))
            write_table(table, output)
        return table

    def correlate(
        self,
        metrics: MetricLike | Iterable[MetricLike] | None = None,
        *,
        judge: Any = None,
        judge_column: str | Iterable[str] | None = None,
        unfinished: bool = False,
        **options: Any,
    ) -> Correlations:
        """How well metrics, and a model judge, track the raters' mean on each output.

        Args:
            metrics: Metrics of generation. Without them and without a judge, the usual ones.
            judge: A table of ``id``, ``system`` and scores; or each system's scores, in the
                study's order or by name.
            judge_column: The columns of scores, unless they are named for the criteria.
        """
        folder, standing = self._opened(unfinished)
        named = name_metrics("generation", several(metrics) or USUAL_METRICS * (judge is None))
        sources = (
            judge if isinstance(judge, Mapping | list | tuple) else [judge] * (judge is not None)
        )
        judged = read_judge(sources, several(judge_column), folder.key.systems, folder.protocol)
        rated = Unblinded(folder, standing)
        return Correlations(list(track(rated, named, judged, split_options(options)[1])))

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def _decide(self, rater: str, action: Literal["admit", "drop"], reason: str) -> None:
        with Folder.changing(self.folder) as folder:
            folder.decide(
                Decision(rater=rater, action=action, round=folder.round.name, reason=reason)
            )

    def _opened(self, unfinished: bool) -> tuple[Folder, Status]:
        folder = Folder.open(self.folder)
        standing = status_of(folder)
        remedy = "See what is left with: textgauge study status FOLDER"
        if standing.round != MAIN or not standing.counted:
            raise InputError("no ratings of the main round count yet", remedy, file=self.folder)
        if not (standing.finished or unfinished):
            remedy += " To unblind it now, give --unfinished."
            raise InputError(
                "the study is not finished, so it stays blind", remedy, file=self.folder
            )
        return folder, standing


def _named(systems: Mapping[str, Any] | Sequence[FilePath]) -> Mapping[str, Any]:
    if isinstance(systems, Mapping) and systems:
        return {str(name): outputs for name, outputs in systems.items()}
    paths = [systems] if is_path(systems) else list(systems)
    names = system_names(paths)
    if not names or not all(names) or len(set(names)) < len(names):
        remedy = "Give a different file for each, or in Python a mapping from names to texts."
        raise InputError("the systems cannot be told apart", remedy)
    return dict(zip(names, paths, strict=True))
