"""Guidelines, the sheets that were written for people, and what their marks come to."""

from collections.abc import Mapping

from rich.text import Text

from textgauge.annotation.estimate import Estimate
from textgauge.annotation.guideline import Checked
from textgauge.annotation.sheets import Written, counted
from textgauge.report import numbers
from textgauge.report.terminal.layout import View, notes, score_cell, table, text

_MOST_ROWS = 30


def view(result: Checked | Written | Estimate) -> View:
    if isinstance(result, Checked):
        return _checked(result)
    if isinstance(result, Estimate):
        return _estimate(result)
    title = ": ".join(filter(None, [result.summary, ", ".join(map(str, result.files))]))
    return [text(title, "bold"), *_counts(result.counts), *notes(result.notes)]


def _checked(result: Checked) -> View:
    if result.passed:
        return [text(f"{result.guideline} is complete", "bold green"), *_counts(result.labels)]
    count = len(result.problems)
    title = f"{result.guideline} has {counted(count, 'problem')}"
    problems = [text(f"- {problem}") for problem in result.problems[:_MOST_ROWS]]
    return [text(title, "bold red"), Text("\n").join(problems), *_more(count)]


def _estimate(result: Estimate) -> View:
    title = (
        f"Spot check: {result.n:,} of {result.drawn:,} rows marked, "
        f"for {result.traffic:,} predictions"
    )
    shares = [("all traffic", result), *list(result.labels.items())[:_MOST_ROWS]]
    header = ["", f"right [{numbers.percent(result.confidence)} interval]", "marked", "wrong"]
    rows = ([name, score_cell(share.score), share.n, share.wrong] for name, share in shares)
    body = table(header, rows, "<<>")
    return [text(title, "bold"), body, *_more(len(result.labels)), *notes(result.notes)]


def _counts(counts: Mapping[str, Mapping[str, int]]) -> View:
    if not counts:
        return []
    rows = [[name, *(f"{n:,}" for n in own.values())] for name, own in counts.items()]
    return [table(["", *next(iter(counts.values()))], rows[:_MOST_ROWS], "<>"), *_more(len(rows))]


def _more(count: int) -> View:
    more = text(f"and {count - _MOST_ROWS:,} more, which --json lists", "dim")
    return [more] * (count > _MOST_ROWS)
