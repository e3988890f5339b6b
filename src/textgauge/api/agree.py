"""Agreement between raters."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from textgauge.analysis.agreement import (
    MOST_PAIRS,
    Band,
    Bands,
    Pair,
    cautions,
    score_labels,
    score_pairs,
    shared_items,
    untabled,
)
from textgauge.analysis.counted import count
from textgauge.analysis.plan import MetricLike, Plan, make_plan, name_metrics
from textgauge.analysis.systems import System
from textgauge.api.arguments import several, split_options
from textgauge.api.run import Run
from textgauge.core.examples import Examples
from textgauge.core.notes import Note
from textgauge.core.results import LabelScores, Result, Score, Slice
from textgauge.formats.raters import load_ratings
from textgauge.formats.raters.marks import RaterReading
from textgauge.formats.source import is_path
from textgauge.inference.settings import Inference

if TYPE_CHECKING:
    from textgauge.report.terminal.layout import View

_SEVERAL = ("item_column", "raters", "order", "missing", "sheet")


class Agreement(Run):
    """What `agree` returns: a `Run`, with each pair of raters and each score's band."""

    def __init__(self, examples: Examples, plan: Plan, inference: Inference, bands: Bands) -> None:
        super().__init__(System(count(untabled(plan), examples)), inference)
        self.bands = bands
        self._plan = plan
        notes = (*self.result.notes, *cautions(examples, plan.metrics))
        self.result = replace(self.result, notes=notes)

    @cached_property
    def labels(self) -> Mapping[str, LabelScores]:
        return score_labels(self.counted, self._plan, self.inference)

    @cached_property
    def pairs(self) -> Mapping[tuple[str, str], Pair]:
        """Each pair of raters that shares an item, by their names."""
        return {pair.raters: pair for pair in score_pairs(self.counted, self.inference)}

    def band(self, metric: str, score: Score | None = None) -> Band | None:
        """The band of the overall score, or of the same metric's `score` in a pair or a slice."""
        score = score or self[metric]
        return self.bands.of(self.counted.plan.metrics[metric], score)

    def to_dict(self) -> dict[str, Any]:
        pairs = [self._banded(pair) for pair in self.pairs.values()]
        return self._banded(self._whole()) | {"bands": vars(self.bands), "pairs": pairs}

    def view(self) -> "View":
        from textgauge.report.terminal import agreement

        return agreement.view(self._whole(), list(self.pairs.values()), self.bands, self.band)

    def _banded(self, part: Slice) -> dict[str, Any]:
        shape = part.to_dict()
        for name, score in part.scores.items():
            shape["scores"][name]["band"] = self.band(name, score)
        return shape

    def _whole(self) -> Result:
        result = replace(self.result, labels=self.labels)
        if len(self.pairs) < MOST_PAIRS:
            return result
        note = Note(
            "only the {most} pairs of raters that share the most items are listed; "
            "choose others with --rater",
            "仅列出共同条目最多的 {most} 对标注者；可用 --rater 选择其他人",
            most=MOST_PAIRS,
        )
        return replace(result, notes=(*result.notes, note))


def agree(
    *ratings: Any,
    data: Any = None,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    by: str | Iterable[str] | None = None,
    unit: str | None = None,
    good: float = Bands.good,
    unusable: float = Bands.unusable,
    **options: Any,
) -> Agreement:
    """Measure how well raters agree, each score with its interval.

    Args:
        ratings: A long or a wide table, as a path or a data frame; an annotation tool's export;
            a matrix with a row per item; a list of ``(item, rater, label)``; a mapping from each
            rater to their labels; or one path, or one list of labels, for each rater.
        data: A data frame, as another way to give it.
        metrics: Spellings such as ``"alpha(level=ordinal)"``. Without it, the usual ones.
        by: Fields to slice by.
        unit: The field that names what is independent, where that is more than one item.
        good: A coefficient from here up is good.
        unusable: One under this is unusable. Between the two it needs review.
        options: The command's other options, such as ``order``, ``missing`` or ``raters``.

    Raises:
        InputError: The data or an option is wrong. It names the place and the remedy.
    """
    bands, named, by = Bands(good, unusable), name_metrics("agree", several(metrics)), several(by)
    reading, rest = rater_reading(options, [*by, *several(unit)])
    _, inference = split_options(rest)
    sources = [*ratings] if data is None else [*ratings, data]
    if len(sources) == 1 and isinstance(sources[0], list) and all(map(is_path, sources[0][:1])):
        sources = sources[0]
    examples = shared_items(load_ratings(sources, reading))
    return Agreement(examples, make_plan(examples, named, by=by, unit=unit), inference, bands)


def rater_reading(
    options: Mapping[str, Any], sliced_by: Iterable[str] = ()
) -> tuple[RaterReading, dict[str, Any]]:
    """The options that say how to read ratings, and the rest."""
    known = {field.name for field in fields(RaterReading)} - {"fields", "as_typed"}
    given = {name: value for name, value in options.items() if value is not None}
    for alias, name in (("id_column", "item_column"), ("rater", "raters")):
        if alias in given:
            given[name] = given.pop(alias)
    own = {name: given.pop(name) for name in known & given.keys()}
    own |= {name: [str(one) for one in several(own[name])] for name in _SEVERAL if name in own}
    if len(own.get("order", ())) == 1:
        own["order"] = re.split(r"[,，、<]", own["order"][0])
    return RaterReading(**own, fields=list(sliced_by)), given
