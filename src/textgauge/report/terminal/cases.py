"""Examples, with their faults highlighted."""

from collections.abc import Sequence
from itertools import pairwise

from rich.text import Text

from textgauge.core.diagnosis import Mark, Passage
from textgauge.core.faults import Case
from textgauge.report.terminal.layout import View, text

_MOST_CHARACTERS = 2000


def view(cases: Sequence[Case], total: int, metric: str, *, regressed: bool) -> View:
    found = f"{total:,} case{'s' * (total != 1)}"
    order = (
        f"regressed, the largest drop in {metric} first" if regressed else f"worst {metric} first"
    )
    pieces = [text(f"{found}, {order}" if total else "No case matches.", "bold")]
    pieces += (_case(case) for case in cases)
    if total > len(cases):
        pieces.append(text(f"... and {total - len(cases):,} more: see --limit and --output", "dim"))
    return pieces


def marked_up(cases: Sequence[Case]) -> dict[str, list[str]]:
    """Each side as the terminal writes it, for a spreadsheet, where spans are hard to read."""

    def written(passages: Sequence[Passage], role: str) -> str:
        return "\n".join(_marked(passage).plain for passage in passages if passage.role == role)

    columns = {
        "marked_reference": [written(case.passages, "reference") for case in cases],
        "marked_prediction": [written(case.passages, "prediction") for case in cases],
        "marked_baseline": [written(case.baseline_passages, "prediction") for case in cases],
    }
    return {name: cells for name, cells in columns.items() if any(cells)}


def _case(case: Case) -> Text:
    scores = (score for score in (case.baseline_score, case.score) if score is not None)
    title = [
        text(case.name, "bold"),
        text(" -> ".join(f"{score:.4g}" for score in scores)),
        text(", ".join(case.kinds), "red"),
        text(", ".join(f"{name}={value}" for name, value in case.fields.items()), "dim"),
    ]
    passages: list[tuple[str, Passage]] = [(passage.role, passage) for passage in case.passages]
    passages += (("baseline", passage) for passage in case.baseline_passages)
    lines = (Text.assemble((f"  {role:<11}", "dim"), _marked(p)) for role, p in passages)
    return Text("\n").join([Text("  ").join(filter(None, title)), *lines])


def _marked(passage: Passage) -> Text:
    """Brackets as well as colour, so that the marks survive a pipe."""
    size = min(len(passage.text), _MOST_CHARACTERS)
    marks = [mark for mark in passage.marks if mark.start < min(mark.end, size)]
    edges = {0, size, *(min(edge, size) for mark in marks for edge in (mark.start, mark.end))}
    marked = Text()
    for start, end in pairwise(sorted(edges)):
        within = [mark for mark in marks if mark.start <= start < mark.end]
        style = _style(within)
        marked.append("[" * sum(mark.start == start and _shows(mark) for mark in within), style)
        marked.append_text(text(passage.text[start:end], style))
        for mark in reversed(within):
            if min(mark.end, size) == end and _shows(mark):
                marked.append_text(text(f"|{mark.label}]" if mark.label else "]", style))
    return marked.append(" ..." if size < len(passage.text) else "", "dim")


def _shows(mark: Mark) -> bool:
    return bool(mark.label) or mark.kind != "correct"


def _style(marks: Sequence[Mark]) -> str:
    kinds = {mark.kind for mark in marks}
    if kinds - {"correct", "differs"}:
        return "bold red"
    return "yellow" if "differs" in kinds else "green" if kinds else ""
