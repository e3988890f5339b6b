"""Runs and judgments, read into one example per judged query.

reader (trec, long, nested) -> listing -> judgments, order -> Examples
"""

from textgauge.formats.ranking.examples import load, load_side

__all__ = ["load", "load_side"]
