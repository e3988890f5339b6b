"""A human study: where it stands, and what it found."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote

from rich.table import Table
from rich.text import Text

from textgauge.core.differences import Difference
from textgauge.core.notes import Note
from textgauge.report import numbers
from textgauge.report.terminal.layout import View, heading, notes, score_cell, table, text
from textgauge.report.terminal.scores import reasons
from textgauge.study.calibration import Check, Kappa
from textgauge.study.collecting import Receipt
from textgauge.study.records import MAIN
from textgauge.study.result import Outcome
from textgauge.study.status import Status
from textgauge.study.tracking import Tracking

_COLOURS = {
    "admitted": "green",
    "better": "green",
    "not admitted": "red",
    "flagged": "red",
    "worse": "red",
    "rating": "yellow",
    "dropped": "dim",
}


def done_view(receipts: Sequence[Receipt], written: Sequence[Path], said: Sequence[Note]) -> View:
    """What a command has just done."""
    pieces: list[Text | Table] = [*notes(said)]
    if receipts:
        header = ["file", "rater", "round", "new scores", "replaced", "unchanged"]
        pieces.append(table(header, (list(vars(one).values()) for one in receipts), "<<<>"))
    if sheets := [path for path in written if path.parent.name == "discuss"]:
        lead = "Before they rate again, these pairs should talk through their disagreements:"
        pieces.append(Text("\n  ").join(map(text, [lead, *sheets])))
    return pieces


def status_view(status: Status) -> View:
    gaps = {watched.rater: numbers.number(watched.gap, 2) for watched in status.watched}
    rows = [
        (
            rater,
            f"{status.items - status.owed[rater]:,}" if rater in status.owed else "",
            f"{status.owed[rater]:,}" if rater in status.owed else "",
            *([gaps.get(rater, "")] if gaps else []),
            _coloured(standing),
        )
        for rater, standing in status.standing.items()
    ]
    header = ["rater", "rated", "owed", *(["off known answers"] if gaps else []), ""]
    pieces: list[Text | Table] = [
        heading(f"{status.folder}: round {status.round}, {status.items:,} items for each rater"),
        table(header, rows, "<" + ">" * (len(header) - 2) + "<"),
    ]
    if status.checks:
        pieces += _check_table(status.checks, status.bar or 0)
    flags = (f"{watched.rater} {flag}" for watched in status.watched for flag in watched.flags)
    steps = Text("\n      ").join(map(text, _next_steps(status)))
    return [*pieces, *notes(flags), Text.assemble(("next: ", "bold"), steps)]


def _coloured(word: str) -> Text:
    return text(word, _COLOURS.get(word, ""))


def _check_table(checks: Sequence[Check], bar: float) -> View:
    def cell(kappa: Kappa) -> Text:
        shown = score_cell(kappa.score).append("*" * kappa.near_constant)
        shown.style = "" if kappa.passed else "red"
        return shown

    rows = [
        (
            check.rater,
            ", ".join(check.against),
            *map(cell, check.kappas.values()),
            text(f"under {bar:g}", "red") if check.failed else "",
        )
        for check in checks
    ]
    grid = table(["weighted kappa of", "against", *checks[0].kappas, ""], rows, "<")
    if any(kappa.near_constant for check in checks for kappa in check.kappas.values()):
        return [grid, text("* Nearly constant, so chance is taken to pick any score alike.", "dim")]
    return [grid]


def _next_steps(status: Status) -> Iterator[str]:
    def run(command: str, rest: str = "") -> str:
        return f"textgauge study {command} {quote(str(status.folder))} {rest}".strip()

    if status.step == "collect":
        yield f"send each rater who owes ratings their own file from {status.packets}"
        yield f"when it comes back: {run('collect', 'FILE...')}"
    elif status.step == "calibrate":
        sheets = "the sheets to discuss and " * any(check.failed for check in status.checks)
        yield f"write {sheets}another calibration round: {run('next')}"
    elif status.step == "main":
        yield f"start the main round with {', '.join(status.raters('admitted'))}: {run('next')}"
    elif status.step == "result":
        yield f"unblind the study: {run('result')}"
    else:
        yield f"fewer than two raters stand; start a new study, or: {run('admit', 'RATER')}"
        return
    if failed := ", ".join(status.raters("not admitted", "flagged")):
        fate = "does not count" if status.round == MAIN else "is under the bar"
        yield f"the work of {failed} {fate}; to overrule that: {run('admit', 'RATER')}"


def outcome_view(outcome: Outcome) -> View:
    low, high = outcome.scale
    title = f"study: {outcome.cases:,} cases, rated {low} to {high} by {', '.join(outcome.raters)}"
    means = [(name, *map(score_cell, scores.values())) for name, scores in outcome.scores.items()]
    pieces: list[Text | Table] = [heading(title), table(["system", *outcome.criteria], means, "<")]
    if outcome.differences:
        interval = f"{numbers.percent(outcome.confidence)} interval"
        header = ["systems", "criterion", "difference", interval, "adjusted p", "detectable", ""]
        rows = [
            ("" if row else f"{new} - {old}", criterion, *_difference(difference))
            for (old, new), differences in outcome.differences.items()
            for row, (criterion, difference) in enumerate(differences.items())
        ]
        pieces.append(table(header, rows, "<<><>><"))
    coefficients = list(outcome.agreement[outcome.criteria[0]])
    agreement = [(name, *map(score_cell, one.values())) for name, one in outcome.agreement.items()]
    pieces.append(table(["criterion", *coefficients], agreement, "<"))
    every = {
        f"{system} {name}": s for system, own in outcome.scores.items() for name, s in own.items()
    }
    return [*pieces, *notes([*reasons(every), *outcome.notes])]


def _difference(difference: Difference) -> list[Text | str]:
    places = numbers.decimals(difference.baseline.scale)
    return [
        text(numbers.number(difference.value, places, signed=True), "bold"),
        numbers.interval(difference.low, difference.high, places, signed=True),
        numbers.p_value(difference.p_adjusted),
        numbers.number(difference.detectable, places),
        _coloured(difference.verdict),
    ]


def tracking_view(found: Sequence[Tracking]) -> View:
    rows = [
        (t.measure, t.criterion, f"{t.n:,}", *map(score_cell, t.scores.values())) for t in found
    ]
    lacking = {
        t.measure: f"{t.measure} has no score for {t.unscored:,} of the rated outputs"
        for t in found
        if t.unscored
    }
    return [
        heading("correlation with the raters' mean, output by output"),
        table(["measure", "criterion", "outputs", *found[0].scores], rows, "<<><"),
        *notes(
            [
                *reasons({f"{t.measure} on {t.criterion}": t["pearson"] for t in found}),
                *lacking.values(),
            ]
        ),
    ]
