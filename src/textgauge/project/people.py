"""What people judged, as standings that a target can hold."""

from collections.abc import Sequence

from textgauge.analysis.counted import Counted
from textgauge.project.file import Project
from textgauge.project.lights import Standing


def is_judged(metric: str) -> bool:
    return False


def standings(
    project: Project, name: str, metrics: Sequence[str], systems: Sequence[Counted]
) -> dict[str, Standing]:
    return {}
