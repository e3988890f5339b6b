"""A study's options, checked and settled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import get_args

from textgauge.core.errors import InputError, suggest
from textgauge.core.notes import Language
from textgauge.formats.names import fold
from textgauge.study import wording
from textgauge.study.records import Criterion, PacketKind, Protocol

MOST_RATERS = 20
MOST_CRITERIA = 12
HIGHEST_SCORE = 10
FEWEST_TO_CALIBRATE = 10

_COLUMNS = ("code", "source", "reference", "output", "comment")
_RESULT_COLUMNS = ("id", "system", "rater", "counted")
_USUAL = {fold(n): said for said in wording.CRITERIA.values() for n in (said[0].en, said[0].zh)}
_FILE_NAME = re.compile(r"\w([\w .-]{0,38}\w)?")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is an option of ``study new`` and of `Study.new`."""

    cases: int = 50
    raters: int | Sequence[str] = 3
    criteria: Sequence[str] | Mapping[str, str] = tuple(wording.CRITERIA)
    """Each is ``name`` or ``name: the question to ask``."""
    scale: str | tuple[int, int] = "1-5"
    calibration: int = 50
    discuss_under: float = 0.7
    admit_from: float = 0.8
    language: Language = "en"
    packet: PacketKind = "both"
    show_reference: bool = False
    guide: str = ""
    seed: int = 0

    def protocol(self) -> Protocol:
        for name, choices in (("language", get_args(Language)), ("packet", get_args(PacketKind))):
            if (chosen := getattr(self, name)) not in choices:
                raise InputError(f"there is no {name} {chosen!r}", suggest(str(chosen), choices))
        if self.cases < 1:
            raise InputError(f"a study cannot have {self.cases} cases", "Give 10 or more.")
        if self.calibration and self.calibration < FEWEST_TO_CALIBRATE:
            raise InputError(
                f"{self.calibration} cases are too few to calibrate on",
                f"Give {FEWEST_TO_CALIBRATE} or more, or 0 for raters who are calibrated already.",
            )
        if not (0 <= self.discuss_under <= 1 and 0 <= self.admit_from <= 1):
            raise InputError("a bar for kappa is off its scale", "Give a number from 0 to 1.")
        scale = _scale(self.scale)
        return Protocol(
            raters=_raters(self.raters),
            criteria=_criteria(self.criteria, scale, self.language),
            low=scale[0],
            high=scale[-1],
            calibration=self.calibration,
            discuss_under=self.discuss_under,
            admit_from=self.admit_from,
            language=self.language,
            packet=self.packet,
            show_reference=self.show_reference,
            guide=self.guide.strip(),
        )


def _scale(given: str | tuple[int, int]) -> range:
    spelled = given if isinstance(given, str) else "-".join(map(str, given))
    ends = re.fullmatch(r"\s*(\d\d?)\s*(?:[-–—－~～:,]|\.\.|to|到|至)\s*(\d\d?)\s*分?", spelled)
    if not ends or not int(ends[1]) < int(ends[2]) <= HIGHEST_SCORE:
        remedy = f"Give its ends, between 0 and {HIGHEST_SCORE}, such as 1-5."
        raise InputError(f"the scale cannot be {spelled!r}", remedy)
    return range(int(ends[1]), int(ends[2]) + 1)


def _raters(given: int | Sequence[str]) -> list[str]:
    if not isinstance(given, int):
        given = re.split("[,，、]", given if isinstance(given, str) else ",".join(map(str, given)))
    count = given if isinstance(given, int) else len(given)
    if not 2 <= count <= MOST_RATERS:
        raise InputError(f"a study takes 2 to {MOST_RATERS} raters, not {count}")
    if isinstance(given, int):
        return [f"rater_{letter}" for letter in ascii_lowercase[:given]]
    names = [name.strip() for name in given]
    for name in names:
        if not _FILE_NAME.fullmatch(name):
            remedy = "It names their packet: use up to 40 letters, digits, spaces and hyphens."
            raise InputError(f"a rater cannot be called {name!r}", remedy)
    _check_distinct(names, "rater")
    return names


def _criteria(
    given: Sequence[str] | Mapping[str, str], scale: range, language: Language
) -> list[Criterion]:
    if isinstance(given, Mapping):
        given = [f"{name}: {question}" for name, question in given.items()]
    criteria = [
        _criterion(one, scale, language) for one in ([given] if isinstance(given, str) else given)
    ]
    if not 1 <= len(criteria) <= MOST_CRITERIA:
        raise InputError(f"a study takes 1 to {MOST_CRITERIA} criteria, not {len(criteria)}")
    words = wording.words(language)
    taken = {*_COLUMNS, *_RESULT_COLUMNS, *(fold(words[column]) for column in _COLUMNS)}
    for name in (criterion.name for criterion in criteria):
        if not re.search(r"[^\W\d_]", name) or fold(name) in taken:
            raise InputError(f"a criterion cannot be called {name!r}", "Choose another name.")
    _check_distinct([criterion.title for criterion in criteria], "criterion")
    return criteria


def _criterion(spelled: str, scale: range, language: Language) -> Criterion:
    name, _, question = (part.strip() for part in spelled.replace("：", ":", 1).partition(":"))
    if fold(name) not in _USUAL:
        return Criterion(name=name, title=name, question=question)
    title, usual, *meanings = (note.text(language) for note in _USUAL[fold(name)])
    title = title if name in wording.CRITERIA else name
    anchors = {scale[0]: meanings[0], scale[-1]: meanings[2]}
    if len(scale) % 2:
        anchors[scale[len(scale) // 2]] = meanings[1]
    anchors = {} if question else dict(sorted(anchors.items()))
    return Criterion(name=name, title=title, question=question or usual, anchors=anchors)


def _check_distinct(names: Sequence[str], what: str) -> None:
    folded = list(map(fold, names))
    for position, name in enumerate(names):
        if folded.index(folded[position]) < position:
            raise InputError(f"the {what} {name!r} stands twice", "Give each its own name.")
