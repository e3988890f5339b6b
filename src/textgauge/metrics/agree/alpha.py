"""Krippendorff's alpha."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from textgauge.core.arrays import Floats
from textgauge.core.family import Definition
from textgauge.core.metric import Statistic
from textgauge.core.options import option
from textgauge.core.tally import Totals
from textgauge.metrics.agree.disagreement import Coefficient, Disagreement, distances_to_all
from textgauge.metrics.agree.ordinal import Coincidences, Ranks
from textgauge.metrics.agree.votes import Distance


@dataclass(frozen=True, kw_only=True)
class Alpha(Coefficient):
    """Chance pairs a rating with any other rating."""

    level: Literal["nominal", "ordinal", "interval"] = option(
        "nominal", "Whether labels are just different, ranked, or numbers with real gaps."
    )

    @property
    def distance(self) -> Distance:
        return "none" if self.level == "nominal" else "quadratic"

    @property
    def statistic(self) -> Statistic:
        if self.level == "ordinal":
            return Coincidences()
        return Disagreement(self.distance, per_rating=True)

    def partners(self, totals: Totals) -> tuple[Floats, Floats]:
        far = distances_to_all(totals["labels"], totals.keys, self.distance)
        return far, totals["weight"][:, None] - 1

    def reduce(self, totals: Totals) -> Floats:
        return Ranks(totals).alpha() if self.level == "ordinal" else super().reduce(totals)

    def gradient(self, totals: Totals) -> Mapping[str, Floats] | None:
        return Ranks(totals).gradient() if self.level == "ordinal" else super().gradient(totals)


DEFINITIONS = (
    Definition(
        "alpha",
        Alpha,
        "Krippendorff's alpha: agreement beyond chance for any number of raters, with missing "
        "ratings, on labels or on a scale.",
        "The wrong level changes it greatly: category codes are nominal even when they are "
        "numbers. It is low when nearly all items have one label.",
    ),
)
