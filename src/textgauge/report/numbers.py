"""How numbers are written, the same in every view."""

from textgauge.core.results import Score
from textgauge.core.scale import Scale

ABSENT = "-"


def decimals(scale: Scale, typical: float | None = None) -> int:
    """Four significant digits across a bounded scale; otherwise of a typical value."""
    size = scale.high - scale.low if scale.bounded else abs(typical or 0)
    return 3 if size < 10 else 2 if size < 1000 else 0


def number(value: float | None, places: int, *, signed: bool = False) -> str:
    if value is None:
        return ABSENT
    return f"{value:{'+' if signed else ''}z,.{places}f}"


def value_of(score: Score) -> str:
    if score.value is None:
        return "undefined"
    return number(score.value, decimals(score.scale, score.value))


def interval(low: float | None, high: float | None, places: int, *, signed: bool = False) -> str:
    if low is None or high is None:
        return ""
    return f"[{number(low, places, signed=signed)}, {number(high, places, signed=signed)}]"


def interval_of(score: Score) -> str:
    return interval(score.low, score.high, decimals(score.scale, score.value))


def p_value(p: float | None) -> str:
    if p is None:
        return ABSENT
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def percent(share: float) -> str:
    return f"{share * 100:g}%"
