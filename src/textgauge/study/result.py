"""Unblinding: each system's means, and the differences between systems."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from textgauge.analysis.agreement import Bands
from textgauge.analysis.scoring import score_part
from textgauge.analysis.summary import Part
from textgauge.analysis.verdicts import Design, Matchup, judge, optional
from textgauge.core.arrays import Floats, Numbers
from textgauge.core.differences import Difference
from textgauge.core.errors import listing
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.results import Score
from textgauge.inference.settings import Inference
from textgauge.metrics.agree.alpha import Alpha
from textgauge.metrics.agree.kappa import Agreement
from textgauge.metrics.ratings.mean import MeanRating
from textgauge.study import measures
from textgauge.study.calibration import KAPPA
from textgauge.study.folder import Folder
from textgauge.study.protocol import MOST_RATERS
from textgauge.study.records import MAIN, Item
from textgauge.study.status import Status, status_of

AGREEMENT = {
    str(m): m for m in (KAPPA, Alpha(name="alpha", level="ordinal"), Agreement(name="agreement"))
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome:
    """A study's result. While the study is blind it has no scores, and a note says why."""

    finished: bool
    systems: Sequence[str]
    criteria: Sequence[str]
    scale: tuple[int, int]
    cases: int
    raters: Sequence[str] = ()
    """Those whose ratings count."""
    confidence: float = 0.95
    scores: Mapping[str, Mapping[str, Score]] = field(default_factory=dict)
    """By system, then criterion."""
    differences: Mapping[tuple[str, str], Mapping[str, Difference]] = field(default_factory=dict)
    """By (baseline, candidate) in the order of `systems`, then criterion."""
    agreement: Mapping[str, Mapping[str, Score]] = field(default_factory=dict)
    """By criterion, then coefficient."""
    notes: Sequence[Note] = ()
    outputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By system, then case: the texts that were rated."""

    def system_of(self, examples: Examples) -> str | None:
        """The system whose rated texts are these predictions, if there is one."""
        rows = pl.Series(range(1, len(examples) + 1)).cast(pl.String)
        texts = examples.prediction.fill_null("").str.strip_chars()
        given = dict(zip(examples.frame.get_column("id", default=rows), texts, strict=True))
        found = (name for name, rated in self.outputs.items() if rated.items() <= given.items())
        return next(found, None)

    def to_dict(self) -> dict[str, Any]:
        def written(records: Mapping[str, Score | Difference]) -> dict[str, Any]:
            return {name: record.to_dict() for name, record in records.items()}

        return {
            "finished": self.finished,
            "n": self.cases,
            "raters": list(self.raters),
            "scale": list(self.scale),
            "confidence": self.confidence,
            "systems": {system: written(scores) for system, scores in self.scores.items()},
            "comparisons": [
                {"baseline": old, "candidate": new, "differences": written(differences)}
                for (old, new), differences in self.differences.items()
            ],
            "agreement": {name: written(scores) for name, scores in self.agreement.items()},
            "notes": list(map(str, self.notes)),
        }


@dataclass(frozen=True, kw_only=True)
class CriterionMean(MeanRating):
    """The mean of one field, so that all criteria are tested as one family."""

    criterion: str

    def values(self, examples: Examples) -> Numbers:
        return super().values(examples.with_columns(prediction=examples.fields[self.criterion]))


class Unblinded:
    """The main round's ratings that count, less the planted items."""

    def __init__(self, folder: Folder, status: Status) -> None:
        self.folder, round_ = folder, folder.round
        self.raters = status.counted
        real = [item not in round_.answers for item in round_.items]
        self.items: list[Item] = [folder.key.items[at] for at in np.compress(real, round_.items)]
        self.cases = [item.case for item in self.items]
        self.grids = np.stack([folder.grid(round_, rater)[real] for rater in self.raters])

    @cached_property
    def means(self) -> Floats:
        """For each item and criterion, the raters' mean."""
        return measures.mean_of_rated(self.grids)

    def rows_of(self, system: str) -> list[int]:
        """A system's items, one for each case, in the same order for all."""
        return [row for row, item in enumerate(self.items) if system in item.systems]

    def part(self, system: str) -> Part:
        protocol, rows = self.folder.protocol, self.rows_of(system)
        ids = pl.DataFrame({"id": self.cases})[rows]
        examples = Examples(
            "ratings", ids, pl.DataFrame(self.means[rows], protocol.names, orient="row")
        )
        metrics = {
            name: CriterionMean(name="mean", low=protocol.low, high=protocol.high, criterion=name)
            for name in protocol.names
        }
        return measures.part_of(examples, metrics)


def outcome(path: str | PathLike[str]) -> Outcome:
    """The result of the study in a folder. An unfinished study stays blind."""
    folder = Folder.open(Path(path))
    status = status_of(folder)
    if status.finished:
        return unblind(folder, status, Inference())
    return replace(_blind(folder), notes=[_unfinished(status)])


def unblind(folder: Folder, status: Status, inference: Inference) -> Outcome:
    rated = Unblinded(folder, status)
    parts = {system: rated.part(system) for system in folder.key.systems}
    agreement = {
        name: measures.agreement(rated.grids[..., column], rated.cases, AGREEMENT, inference)
        for column, name in enumerate(folder.protocol.names)
    }
    return replace(
        _blind(folder),
        finished=status.finished,
        raters=rated.raters,
        confidence=inference.confidence,
        scores={system: score_part(part, inference) for system, part in parts.items()},
        differences=_differences(parts, inference),
        agreement=agreement,
        notes=(*_on_raters(folder, status), *_on_agreement(agreement)),
    )


def ratings_table(folder: Folder, status: Status) -> pl.DataFrame:
    """A row for each case, system and rater of the main round, counted or not."""
    names, rows = folder.protocol.names, []
    for rater, packet in folder.round.packets.items():
        counted = rater in status.counted
        for code, position in packet.items():
            item = folder.key.items[position]
            scores = {name: folder.scores.get((code, name)) for name in names}
            for system in item.systems if item.use == "main" else ():
                row = {"id": item.case, "system": system, "rater": rater, "counted": counted}
                rows.append(
                    row | scores | {"comment": folder.comments.get(code), "output": item.output}
                )
    return pl.DataFrame(rows, infer_schema_length=None).sort("id", "system", "rater")


def _blind(folder: Folder) -> Outcome:
    protocol, systems = folder.protocol, folder.key.systems
    items = [item for item in folder.key.items if item.use == "main"]
    return Outcome(
        finished=False,
        systems=systems,
        criteria=protocol.names,
        scale=(protocol.low, protocol.high),
        cases=len({item.case for item in items}),
        outputs={
            s: {item.case: item.output for item in items if s in item.systems} for s in systems
        },
    )


def _differences(
    parts: Mapping[str, Part], inference: Inference
) -> dict[tuple[str, str], dict[str, Difference]]:
    """Every pair on every criterion, as one family under Holm's correction."""
    matchups = {(old, new): Matchup(parts[old], parts[new]) for old, new in combinations(parts, 2)}
    judged = judge(list(matchups.values()), inference, Design())
    alpha = inference.alpha / max(sum(len(one.contrasts) for one in matchups.values()), 1)
    return {
        pair: {
            name: replace(found, detectable=optional(matchup.contrasts[name].detectable(alpha)))
            for name, found in judged[matchup].differences.items()
        }
        for pair, matchup in matchups.items()
    }


def _unfinished(status: Status) -> Note:
    if status.round != MAIN:
        return Note(
            "the study is not finished: its raters are in calibration",
            "人工评测尚未完成：评分员仍在校准",
        )
    if status.step == "decide":
        return Note(
            "the study is not finished: fewer than two raters' ratings count",
            "人工评测尚未完成：评分有效的评分员不足两人",
        )
    return Note(
        "the study is not finished: {count:rating is|ratings are} still owed",
        "人工评测尚未完成：还有 {count:,} 条未评",
        count=sum(status.owed.values()),
    )


def _on_raters(folder: Folder, status: Status) -> Iterator[Note]:
    if not status.finished:
        yield _unfinished(status)
    if not folder.protocol.calibration:
        yield Note("the raters were not calibrated in this study", "本次人工评测未对评分员进行校准")
    absent = [rater for rater in folder.protocol.raters if rater not in status.standing]
    for raters, en, zh in (
        (absent, "not admitted to the main round", "未进入正式轮"),
        (folder.round.excused, "admitted by decision, under the bar", "校准未达标，经人工决定准入"),
        (
            status.raters("dropped"),
            "dropped by decision, and left out",
            "经人工决定退出，评分未计入",
        ),
    ):
        if raters:
            yield Note(en, zh).about(listing(raters, MOST_RATERS))
    for watched in status.watched:
        for flag in watched.flags[:1]:
            en, zh = ("so is left out", "评分未计入")
            if status.standing[watched.rater] != "flagged":
                en, zh = ("yet counts by decision", "经人工决定仍计入")
            yield Note(f"{flag.en}, {en}", f"{flag.zh}，{zh}", **flag.values).about(watched.rater)


def _on_agreement(agreement: Mapping[str, Mapping[str, Score]]) -> Iterator[Note]:
    for criterion, scores in agreement.items():
        kappa, equal = scores[str(KAPPA)].value, scores["agreement"].value
        if (
            kappa is not None
            and equal is not None
            and kappa < Bands.unusable
            and equal < Bands.good
        ):
            yield Note(
                "the raters agree poorly (kappa {kappa:.2f}), so others might find otherwise",
                "评分员之间一致性较差（kappa {kappa:.2f}），换一批评分员结论可能不同",
                kappa=kappa,
            ).about(criterion)
