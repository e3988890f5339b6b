"""Do the raters agree well enough? Pair by pair, and each against the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from textgauge.core.arrays import Floats, ratio
from textgauge.core.results import Score
from textgauge.core.tally import Totals
from textgauge.inference.settings import Inference
from textgauge.metrics.agree.disagreement import LabelMetric, corrected
from textgauge.metrics.agree.kappa import CohenKappa
from textgauge.metrics.agree.votes import Distance
from textgauge.study import measures
from textgauge.study.folder import Folder
from textgauge.study.records import Round

KAPPA = CohenKappa(name="cohen_kappa", weights="quadratic")
NEAR_CONSTANT = 0.75
"""When both sides give one score this often, kappa is low however well they agree."""


@dataclass(frozen=True, kw_only=True)
class FreeKappa(LabelMetric):
    """Brennan and Prediger's kappa with quadratic weights: chance picks any score alike."""

    steps: int

    @property
    def distance(self) -> Distance:
        return "quadratic"

    def reduce(self, totals: Totals) -> Floats:
        observed = ratio(totals["observed"], totals["weight"])
        return corrected(observed, np.full_like(observed, (self.steps**2 - 1) / 6))


@dataclass(frozen=True)
class Kappa:
    score: Score
    """Cohen's or, if `near_constant`, Brennan and Prediger's. Both have quadratic weights."""
    near_constant: bool
    passed: bool


@dataclass(frozen=True)
class Check:
    """A rater against one or more others, on each criterion."""

    rater: str
    against: tuple[str, ...]
    kappas: dict[str, Kappa]

    @property
    def failed(self) -> list[str]:
        return [criterion for criterion, kappa in self.kappas.items() if not kappa.passed]

    def to_dict(self) -> dict[str, Any]:
        kappas = {
            name: one.score.to_dict() | {"near_constant": one.near_constant, "passed": one.passed}
            for name, one in self.kappas.items()
        }
        return {**vars(self), "kappas": kappas, "passed": not self.failed}


class Calibration:
    """One round's ratings, once every rater who was not dropped has handed in all of them."""

    def __init__(self, folder: Folder, round_: Round) -> None:
        self.protocol = folder.protocol
        self.cases = [folder.key.items[item].case for item in round_.items]
        self.grids = {rater: folder.grid(round_, rater) for rater in folder.raters(round_)}

    def pairs(self, bar: float) -> list[Check]:
        return [self._check(one, [other], bar) for one, other in combinations(self.grids, 2)]

    def admissions(self) -> list[Check]:
        """Each rater against a panel, from which those who fail are taken, the farthest first.

        One careless rater would otherwise fail everybody.
        """
        panel, bar = list(self.grids), self.protocol.admit_from
        while True:
            checks = [self._check(r, [o for o in panel if o != r], bar) for r in self.grids]
            failing = [check.rater for check in checks if check.failed and check.rater in panel]
            if not failing or len(panel) == 2:
                return checks
            panel.remove(max(failing, key=lambda rater: self._distance(rater, panel)))

    def _distance(self, rater: str, others: Sequence[str]) -> float:
        return float(sum(np.square(self.grids[rater] - self.grids[o]).sum() for o in others))

    def _check(self, rater: str, others: Sequence[str], bar: float) -> Check:
        ours = np.tile(self.grids[rater], (len(others), 1))
        theirs = np.concatenate([self.grids[other] for other in others])
        kappas = {}
        for column, criterion in enumerate(self.protocol.names):
            sides = np.stack([ours[:, column], theirs[:, column]])
            usual = np.bincount(sides.astype(np.int64).ravel()).argmax()
            steady = bool((sides == usual).mean(1).min() >= NEAR_CONSTANT)
            free = FreeKappa(name="free_kappa", steps=len(self.protocol.scale))
            metrics = {"kappa": free if steady else KAPPA}
            [score] = measures.agreement(
                sides, self.cases * len(others), metrics, Inference()
            ).values()
            passed = score.value is not None and round(score.value, 12) >= bar
            kappas[criterion] = Kappa(score, steady, passed)
        return Check(rater, tuple(others), kappas)
