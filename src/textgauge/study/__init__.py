"""Double-blind rating of generated text: calibration, a main round, and its result."""

from textgauge.study.result import Outcome, outcome

__all__ = ["Outcome", "outcome"]
