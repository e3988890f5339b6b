"""What a score rests on, which can be far less than all the examples."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from textgauge.core.arrays import Bools, Floats
from textgauge.core.metric import Metric
from textgauge.core.scale import SHARE, Scale
from textgauge.core.tally import Totals
from textgauge.inference.blocks import Blocks
from textgauge.inference.proportions import wilson
from textgauge.inference.replicates import affordable, without_each

FEWEST_UNITS = 10


@dataclass(frozen=True, eq=False)
class Footing:
    blocks: Blocks
    scale: Scale
    """The metric's own or, for a mean of nothing but 0 and 1, a proportion's."""
    cases: Floats
    """How many independent cases each of the score's columns can rest on, at most."""

    @classmethod
    def of(cls, metric: Metric, *systems: Blocks) -> "Footing":
        """One system's, or the weakest of paired systems'."""
        is_share = not metric.scale.bounded and all(metric.trials(s.tally.total) for s in systems)
        cases = reduce(np.minimum, (_cases(metric, system) for system in systems))
        return cls(systems[0], SHARE if is_share else metric.scale, cases)

    @property
    def few(self) -> Bools:
        return self.cases < FEWEST_UNITS

    @property
    def bears_interval(self) -> bool:
        """On a handful of cases, only the bounds of a scale can give one."""
        has_units = self.blocks.units.count >= FEWEST_UNITS and len(self.blocks) > 1
        return has_units and (self.scale.bounded or not self.few.all())

    def degrees(self, replicates: int) -> Floats:
        """The degrees of freedom of a jackknife with this many `replicates`."""
        return (self.cases - 1).clip(1, max(min(replicates, self.blocks.worth) - 1, 1))

    def as_if_proportion(self, values: Floats, alpha: float) -> tuple[Floats, Floats]:
        """Wilson's interval across the scale. No bounded score varies more than a proportion."""
        if not self.scale.bounded:
            return np.full_like(values, np.nan), np.full_like(values, np.nan)
        least, span = self.scale.low, self.scale.high - self.scale.low
        low, high = wilson((values - least) / span, self.cases, alpha)
        return least + low * span, least + high * span


def _cases(metric: Metric, blocks: Blocks) -> Floats:
    def support(totals: Totals) -> Floats | None:
        found = metric.support(totals)
        return trials.total if found is None and (trials := metric.trials(totals)) else found

    units, cases = np.array([blocks.units.count], float), support(blocks.tally.total)
    if cases is None:
        return units
    if blocks.clustered and len(blocks) <= affordable(blocks.tally.width):
        # A label's thirty examples may all stand in three documents.
        holding = np.sum(support(without_each(blocks.tally)) != cases, axis=0)
        units = np.where((holding > 0) & (2 * holding < len(blocks)), holding, units)
    return cases.clip(max=units).ravel()
