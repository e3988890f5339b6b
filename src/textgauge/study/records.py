"""What a study's folder stores."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from textgauge.core.notes import Language

MAIN = "main"

PacketKind = Literal["both", "html", "xlsx"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Criterion(Record):
    name: str
    """As results and targets spell it."""
    title: str
    """As raters see it."""
    question: str = ""
    anchors: dict[int, str] = {}
    """What some of the scores mean."""


class Protocol(Record):
    """All that is fixed before the first rating. Nothing here reveals a system."""

    raters: list[str]
    criteria: list[Criterion]
    low: int
    high: int
    calibration: int
    """Outputs in each calibration round."""
    discuss_under: float
    admit_from: float
    language: Language
    packet: PacketKind
    show_reference: bool
    guide: str

    @property
    def scale(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def names(self) -> list[str]:
        return [criterion.name for criterion in self.criteria]


class Item(Record):
    """One text to rate. Systems that wrote the very same text for a case share an item."""

    use: Literal["main", "calibration", "known"]
    case: str
    source: str
    references: list[str]
    output: str
    systems: list[str]
    answer: dict[str, float] = {}


class Round(Record):
    name: str
    packets: dict[str, dict[str, int]]
    """For each rater, in the packet's order: each code's position among the key's items."""
    answers: dict[int, dict[str, float]] = {}
    """The known scores of the planted items."""
    excused: list[str] = []
    """Raters who were admitted to this round against the rule."""

    @property
    def items(self) -> list[int]:
        return sorted(next(iter(self.packets.values())).values())


class Key(Record):
    """What raters must not see."""

    secret: str
    """Seeds the codes and the orders."""
    systems: list[str]
    items: list[Item]
    rounds: list[Round] = []


class Decision(Record):
    rater: str
    action: Literal["admit", "drop"]
    round: str
    reason: str = ""


class Manifest(Record):
    format: int
    protocol: Protocol
    decisions: list[Decision] = []


class Entry(Record):
    """What one returned file added for one code. Entries are never changed or removed."""

    code: str
    scores: dict[str, int]
    comment: str = ""
    file: str
