"""Opening a round: its items, the planted ones among them, and each rater's codes and order."""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from textgauge.study import packets
from textgauge.study.folder import Folder
from textgauge.study.records import MAIN, Round

# No vowels, so that no code spells a word or a date; no digits, so that none is a number.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_CODE_LENGTH = 8

Answers = dict[int, dict[str, float]]


def open_round(
    folder: Folder, raters: Sequence[str], *, calibrating: bool, excused: Sequence[str] = ()
) -> list[Path]:
    """Write the next round's packets, and then its part of the key."""
    key = folder.key
    name = f"calibration-{len(key.rounds) + 1}" if calibrating else MAIN
    chance = random.Random(f"{key.secret}{name}")
    if calibrating:
        items, answers = spare_items(folder)[: folder.protocol.calibration], {}
    else:
        items = [position for position, item in enumerate(key.items) if item.use == "main"]
        answers = _known_answers(folder, raters, planted_among(len(items)))
    used = {code for past in key.rounds for packet in past.packets.values() for code in packet}
    codes = _codes(chance, used)
    dealt = {
        rater: {next(codes): item for item in _shuffled(items, list(answers), chance)}
        for rater in raters
    }
    round_ = Round(name=name, packets=dealt, answers=answers, excused=list(excused))
    written = [path for rater in raters for path in packets.write(folder, round_, rater)]
    folder.save(key.model_copy(update={"rounds": [*key.rounds, round_]}))
    return written


def planted_among(items: int) -> int:
    return ceil(items * 10 / 200)


def spare_items(folder: Folder) -> list[int]:
    """The calibration items that no round has used."""
    used = {item for round_ in folder.key.rounds for item in round_.items}
    items = enumerate(folder.key.items)
    return [at for at, item in items if item.use == "calibration" and at not in used]


def _codes(chance: random.Random, used: set[str]) -> Iterator[str]:
    while True:
        if (code := "".join(chance.choices(_LETTERS, k=_CODE_LENGTH))) not in used:
            used.add(code)
            yield code


def _shuffled(items: Sequence[int], planted: Sequence[int], chance: random.Random) -> list[int]:
    """Each stretch of the packet gets one planted item, so that a late drift meets some."""
    order = chance.sample(items, len(items))
    edges = np.linspace(0, len(items), len(planted) + 1).astype(int).tolist()
    stretches = list(pairwise(edges))[::-1]
    for item, (start, end) in zip(chance.sample(planted, len(planted)), stretches, strict=True):
        order.insert(chance.randint(start, end), item)
    return order


def _known_answers(folder: Folder, raters: Sequence[str], count: int) -> Answers:
    """An expert's answers, topped up with those that these raters settled on in calibration."""
    given = {at: item.answer for at, item in enumerate(folder.key.items) if item.use == "known"}
    chosen = _across_the_scale(given, count)
    missing = count - len(chosen)
    return chosen | _across_the_scale(_agreed(folder, raters, missing), missing)


def _agreed(folder: Folder, raters: Sequence[str], least: int) -> Answers:
    """The items on which the raters were closest, with their median scores."""
    spreads, answers = {}, {}
    for round_ in folder.key.rounds:
        grids = np.stack([folder.grid(round_, rater) for rater in raters])
        for item, scores in zip(round_.items, grids.swapaxes(0, 1), strict=True):
            spreads[item] = np.ptp(scores, axis=0).sum()
            answers[item] = dict(
                zip(folder.protocol.names, np.median(scores, 0).tolist(), strict=True)
            )
    widest = max(sorted(spreads.values())[:least], default=0)
    return {item: answer for item, answer in answers.items() if spreads[item] <= widest}


def _across_the_scale(answers: Answers, count: int) -> Answers:
    """Good texts and bad: a rater who gives one score to all must miss some."""
    ranked = sorted(answers, key=lambda item: np.mean(list(answers[item].values())))
    picks = np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)
    return {ranked[pick]: answers[ranked[pick]] for pick in picks}
