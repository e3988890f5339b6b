"""A review as a page, as Markdown, and as the body of a mail."""

from dataclasses import dataclass
from typing import Any

from textgauge.project.gate import Judgement
from textgauge.project.lights import LIGHTS, Condition
from textgauge.project.review import Review
from textgauge.report import highlights, pages, selection, sentences, tasks


@dataclass(frozen=True)
class Strip:
    """Where a condition's parts stand along a small scale, in percent."""

    low: float
    value: float
    high: float
    limit: float


def html(review: Review, version: str) -> str:
    from textgauge.report.figures import plots_of
    from textgauge.report.plots import svg

    drawn = {
        name: [(plot.title, svg(plot.figure, plot.title)) for plot in plots_of(review, name)]
        for name in review.evaluations
    }
    return pages.render(
        "report.html",
        **_values(review),
        version=version,
        plots=drawn,
        strip=_strip,
        stretches=highlights.stretches,
    )


def text(template: str, review: Review) -> str:
    """A form without plots: report.md, mail.html or mail.txt."""
    return pages.render(template, **_values(review))


def summary(judgement: Judgement) -> str:
    """The gate's lights, for a pull request."""
    language = judgement.project.language
    rows = sentences.rows(judgement, language)
    return pages.render("gate.md", language, judgement=judgement, rows=rows, sentences=sentences)


def _values(review: Review) -> dict[str, Any]:
    language = review.project.language
    return {
        "language": language,
        "review": review,
        "project": review.project,
        "judgement": review.judgement,
        "title": sentences.title(review.project),
        "rows": sentences.dashboard(review, language),
        "tasks": [tasks.describe(action, review, language) for action in review.actions],
        "sentences": sentences,
        "selection": selection,
        "lights": LIGHTS,
    }


def _strip(condition: Condition) -> Strip | None:
    if (value := condition.value) is None:
        return None
    marks = [value if end is None else end for end in (condition.low, value, condition.high)]
    marks.append(condition.limit)
    least, span = min(marks), max(marks) - min(marks)
    return Strip(*(round(12 + 76 * (mark - least) / span, 1) if span else 50 for mark in marks))
