"""A comparison: the overall result, each stratum's, and the errors behind them."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, log10

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from textgauge.core.differences import (
    NOT_ENOUGH_DATA,
    ComparisonResult,
    Contest,
    Difference,
    Finding,
    Interaction,
    Stratum,
)
from textgauge.report import numbers
from textgauge.report.terminal import errors
from textgauge.report.terminal.layout import View, heading, notes, table, text
from textgauge.report.terminal.scores import reasons, size_of

_STYLES = {"better": "bold green", "worse": "bold red", "inconclusive": ""}
_MOST_METRICS_IN_FULL = 3
_LONGEST_NAME = 9


def view(result: ComparisonResult) -> View:
    first = result.comparisons[0]
    design = "paired" if result.paired else "unpaired"
    title = f"{result.task}: {size_of(first.n, first.units, result.unit)}, {design}"
    pieces: list[Text | Table] = [heading(title, result.inputs)]
    names = [first.baseline, *(contest.candidate for contest in result.comparisons)]
    names_fit = max(map(cell_len, names)) <= _LONGEST_NAME
    for contest in result.comparisons:
        pieces += _contest(contest, result.confidence, names_fit)
    legend = Text("\n", "dim").join(map(text, _legend(result)))
    return [*pieces, legend, *notes([*reasons(first.differences), *result.notes])]


def findings(found: Sequence[Finding], before: str, after: str, confidence: float) -> View:
    if not found:
        return [text("No weak slice was found.")]
    rows = [((f"{f.field} = {f.value}", f"{f.n:,}"), f.difference) for f in found]
    title = f"Weak slices by {found[0].metric}, found on half of the units and tested on the rest"
    return [text(title, "bold"), _table(["slice", "n"], rows, _header(before, after, confidence))]


def _legend(result: ComparisonResult) -> Iterator[str]:
    contests = result.comparisons
    strata = [
        s for contest in contests for field in contest.slices.values() for s in field.values()
    ]
    tests = dict.fromkeys(difference.test for difference in contests[0].differences.values())
    yield f"p: {' or '.join(tests)} test, adjusted by Holm's method. It decides the verdict."
    if not all(stratum.enough_data for stratum in strata):
        yield f"*: {NOT_ENOUGH_DATA}. A small change would go unseen; a verdict still holds."
    if any(d.detectable for part in (*contests, *strata) for d in part.differences.values()):
        yield "detects: the smallest change that this sample would usually find."
        yield "needs: about how many examples would settle a change of the size seen."


def _contest(contest: Contest, confidence: float, names_fit: bool) -> Iterator[Text | Table]:
    before, after = contest.baseline, contest.candidate
    title = f"{after} against {before}"
    if not names_fit:
        title, before, after = f"{after} (new) against {before} (old)", "old", "new"
    header = _header(before, after, confidence)
    yield text(title, "bold")
    yield _table(["metric"], [((name,), d) for name, d in contest.differences.items()], header)
    for field, strata in contest.slices.items():
        yield from _field(field, strata, contest.interactions[field], header)
    if contest.discovered is not None:
        yield from findings(contest.discovered, before, after, confidence)
    if contest.errors:
        yield from errors.side_by_side(before, after, *contest.errors)


def _field(
    field: str, strata: Mapping[str, Stratum], tests: Mapping[str, Interaction], header: list[str]
) -> Iterator[Text | Table]:
    first, *others = tests
    in_full = len(tests) <= _MOST_METRICS_IN_FULL

    def worse(metric: str) -> set[str]:
        return {value for value, stratum in strata.items() if stratum[metric].verdict == "worse"}

    shown = [first, *(name for name in others if in_full or worse(name) - worse(first))]
    for name in shown:
        rows = [
            ((value, f"{'' if s.enough_data else '*'}{s.n:,}"), s[name])
            for value, s in strata.items()
        ]
        yield Text.assemble(text(f"{name} by {field}: ", "bold"), text(_agreement(tests[name])))
        yield _table([field, "n"], rows, header)
    if hidden := [name for name in others if name not in shown]:
        yield text(f"No other stratum is worse by {', '.join(hidden)}; see --json.", "dim")


def _agreement(test: Interaction) -> str:
    if test.p_adjusted is None:
        return "too little data to say whether the strata differ"
    p = f"p {numbers.p_value(test.p_adjusted)}"
    if not test.differ:
        return f"no evidence that the change differs between strata ({p})"
    apart = f"; apart from the rest: {', '.join(test.standing_out)}" if test.standing_out else ""
    return f"the change differs between strata ({p}){apart}"


def _header(before: str, after: str, confidence: float) -> list[str]:
    return [before, after, "change", f"{numbers.percent(confidence)} interval", "p", "verdict"]


def _table(
    leading: Sequence[str], rows: Sequence[tuple[Sequence[str], Difference]], header: Sequence[str]
) -> Table:
    """Each difference after the cells that name it."""
    titles = [*leading, *header]
    if any(difference.detectable for _, difference in rows):
        titles += ["detects", "needs"]
    cells = ([*names, *_cells(difference)][: len(titles)] for names, difference in rows)
    return table(titles, cells, "<".ljust(len(leading), ">") + ">>><><>")


def _places(difference: Difference) -> int:
    """The scores' own, or more where the change's interval would vanish in them."""
    score = max(difference.baseline, difference.candidate, key=lambda s: s.value is not None)
    places = numbers.decimals(score.scale, score.value)
    if difference.low is None or difference.high is None or difference.low >= difference.high:
        return places
    return max(places, min(ceil(-log10((difference.high - difference.low) / 3)), places + 3))


def _cells(difference: Difference) -> tuple[object, ...]:
    places, detectable = _places(difference), difference.detectable
    return (
        numbers.value_of(difference.baseline),
        numbers.value_of(difference.candidate),
        text(numbers.number(difference.value, places, signed=True), "bold"),
        text(numbers.interval(difference.low, difference.high, places, signed=True), "dim"),
        numbers.p_value(difference.p_adjusted),
        text(difference.verdict, _STYLES[difference.verdict]),
        text(numbers.number(detectable, places) if detectable else "", "dim"),
        text(f"{difference.needed:,}" if difference.needed else "", "dim"),
    )
