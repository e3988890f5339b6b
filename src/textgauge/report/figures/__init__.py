"""The report's plots. Shapes and dashes carry their meaning, so they read in black and white."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from textgauge.core.notes import Note
from textgauge.project.review import Review
from textgauge.report import numbers
from textgauge.report.figures.lines import curves, trend
from textgauge.report.figures.matrix import confusion
from textgauge.report.figures.strata import forest

_MOST_FORESTS = 3
_TITLES = {
    "strata": ("{metric} by stratum", "各分层的 {metric}"),
    "confusion": ("Confusion matrix", "混淆矩阵"),
    "curves": ("Precision and recall of the weakest labels", "最弱标签的精确率-召回率曲线"),
    "trend": ("{metric} across runs", "{metric} 的历次趋势"),
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    figure: Figure


def plots_of(review: Review, evaluation: str) -> Iterator[Plot]:
    examined, language = review.evaluations[evaluation], review.project.language
    measured = examined.measured
    level = numbers.percent(measured.result.confidence)

    def plot(kind: str, figure: Figure, metric: str = "") -> Plot:
        title = Note(*_TITLES[kind], metric=metric).text(language)
        return Plot("/".join(filter(None, [evaluation, kind, metric])), title, figure)

    for metric, strata in list(measured.strata.items())[:_MOST_FORESTS]:
        if strata:
            whole = measured.standings[metric]
            yield plot("strata", forest(whole, strata, level, language), metric)
    if measured.result.confusion:
        of_spans = measured.result.task == "ner"
        yield plot("confusion", confusion(measured.result.confusion, language, of_spans=of_spans))
    if examined.curves:
        yield plot("curves", curves(examined.curves, language))
    for metric, stretches in review.trends[evaluation].items():
        targets = [t for t in review.project.targets_of(evaluation) if t.metric == metric]
        bounds = [b for t in targets for b in (t.at_least, t.at_most) if b is not None]
        yield plot("trend", trend(stretches, bounds, level, language), metric)
