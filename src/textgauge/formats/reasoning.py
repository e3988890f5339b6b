"""The reasoning that a model writes before its answer."""

import polars as pl

from textgauge.core.notes import Note
from textgauge.formats.cells import holds

MARK = "think>"
# A chat template may have put the opening tag in the prompt, and a limit may cut off the other.
_BLOCK = r"(?s)^\s*<think>.*?(?:</think>\s*|$)"
_TAIL = r"(?s)^.*?</think>\s*"
_SIDES = {"prediction": "预测", "reference": "参考"}


def without_reasoning(
    answers: pl.Series, role: str = "prediction"
) -> tuple[pl.Series, tuple[Note, ...]]:
    """The answers less a leading ``<think>`` block, and a note that counts the blocks."""
    if not holds(answers, MARK):
        return answers, ()
    opened = answers.str.contains("<think>", literal=True).fill_null(False)
    bare = answers.str.replace(_BLOCK, "").zip_with(opened, answers.str.replace(_TAIL, ""))
    if not (count := int((bare != answers).sum())):
        return answers, ()
    note = Note(
        f"{{count:reasoning block was|reasoning blocks were}} removed from the {role}s; "
        "--keep-reasoning keeps them",
        f"已从{_SIDES[role]}中去除 {{count:,}} 段推理过程；--keep-reasoning 可保留",
        count=count,
    )
    return bare, (note,)
