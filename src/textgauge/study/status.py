"""Where a study stands, and the step that follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from textgauge.core.errors import InputError, listing
from textgauge.study import packets, rounds
from textgauge.study.calibration import Calibration, Check
from textgauge.study.drift import Watch, watch
from textgauge.study.folder import Folder
from textgauge.study.protocol import FEWEST_TO_CALIBRATE, MOST_RATERS
from textgauge.study.records import MAIN

Step = Literal["collect", "calibrate", "main", "decide", "result"]
Standing = Literal["rating", "done", "dropped", "admitted", "not admitted", "flagged"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Status:
    folder: Path
    round: str
    items: int
    """In each packet of the round."""
    packets: Path
    owed: dict[str, int]
    """For each rater, the items that still lack a score."""
    standing: dict[str, Standing]
    step: Step
    """What comes next: more packets, another calibration round, the main round, a person's
    decision on raters, or the result."""
    bar: float | None = None
    checks: Sequence[Check] = field(default_factory=list)
    """Of a calibration round that is complete: each pair in the first, and later each rater."""
    watched: Sequence[Watch] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        return self.step == "result"

    @property
    def counted(self) -> list[str]:
        """The raters of the main round whose ratings count."""
        return self.raters("done", "rating")

    def raters(self, *standings: Standing) -> list[str]:
        return [rater for rater, standing in self.standing.items() if standing in standings]

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "folder": str(self.folder),
            "packets": str(self.packets),
            "finished": self.finished,
            "checks": [check.to_dict() for check in self.checks],
            "watched": [one.to_dict() for one in self.watched],
        }


def status_of(folder: Folder) -> Status:
    round_, protocol, raters = folder.round, folder.protocol, folder.raters(folder.round)
    owed = {rater: folder.owed(round_, rater) for rater in raters}
    standing: dict[str, Standing] = dict.fromkeys(round_.packets, "dropped")
    standing |= {rater: "rating" if owed[rater] else "done" for rater in raters}
    excused = folder.decided("admit", round_)
    bar, checks, watched = None, [], []
    step: Step
    if round_.name == MAIN:
        watched = watch(folder)
        standing |= {w.rater: "flagged" for w in watched if w.flags and w.rater not in excused}
    if any(owed.values()):
        step = "collect"
    elif len(raters) < 2:
        step = "decide"
    elif round_.name == MAIN:
        step = "result" if list(standing.values()).count("done") > 1 else "decide"
    elif len(folder.key.rounds) == 1:
        bar, step = protocol.discuss_under, "calibrate"
        checks = Calibration(folder, round_).pairs(bar)
    else:
        bar, checks = protocol.admit_from, Calibration(folder, round_).admissions()
        passed = [check.rater for check in checks if not check.failed or check.rater in excused]
        standing |= {rater: "admitted" if rater in passed else "not admitted" for rater in raters}
        step = "main" if len(passed) > 1 else "calibrate" if _can_calibrate(folder) else "decide"
    return Status(
        folder=folder.path,
        round=round_.name,
        items=len(round_.items),
        packets=packets.directory(folder, round_),
        owed=owed,
        standing=standing,
        step=step,
        bar=bar,
        checks=checks,
        watched=watched,
    )


def advance(folder: Folder, *, again: bool) -> list[Path]:
    """Close the open round and start the next. Returns the sheets to discuss, then the packets."""
    status = status_of(folder)
    if status.round == MAIN:
        raise InputError("the main round is the last", "See: textgauge study status FOLDER")
    if status.step == "collect":
        raise InputError(
            f"ratings are still owed by {listing(status.raters('rating'), MOST_RATERS)}",
            "Collect them, or go on without a rater with: textgauge study drop.",
        )
    if status.step == "decide":
        problem = "fewer than two raters can go on"
        raise InputError(problem, "Let one in with: textgauge study admit. Or start a new study.")
    if status.step == "main" and not again:
        admitted = status.raters("admitted")
        excused = [c.rater for c in status.checks if c.failed and c.rater in admitted]
        return rounds.open_round(folder, admitted, calibrating=False, excused=excused)
    if not _can_calibrate(folder):
        raise InputError("no cases are left to calibrate on", "Leave out --again.")
    sheets = [
        packets.write_discussion(folder, [check.rater, *check.against], check.failed)
        for check in Calibration(folder, folder.round).pairs(status.bar or 0)
        if check.failed
    ]
    return [*sheets, *rounds.open_round(folder, folder.raters(folder.round), calibrating=True)]


def _can_calibrate(folder: Folder) -> bool:
    return len(rounds.spare_items(folder)) >= FEWEST_TO_CALIBRATE
