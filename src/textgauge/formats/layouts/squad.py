"""SQuAD and its descendants, CMRC2018 among them: questions under paragraphs."""

from collections.abc import Sequence
from dataclasses import replace

from textgauge.formats.layouts.annotations import objects_in
from textgauge.formats.request import Reading
from textgauge.formats.table import Table
from textgauge.formats.tables.memory import frame_of


def claims(table: Table) -> bool:
    return any(key in table.columns and table.is_nested(key) for key in ("paragraphs", "qas"))


def flatten(table: Table, task: str, roles: Sequence[str], reading: Reading) -> Table:
    """A row for each question, with its article's title and its paragraph's number as fields."""
    paragraphs = [
        (article.get("title"), paragraph)
        for article in table.records()
        for paragraph in objects_in(article.get("paragraphs", [article]))
    ]
    rows = [
        {
            "id": question.get("id", question.get("query_id", question.get("qid"))),
            "question": question.get("question", question.get("query_text")),
            "answers": answers,
            "title": title,
            "paragraph": str(number),
            "answerable": bool(answers),
        }
        for number, (title, paragraph) in enumerate(paragraphs, 1)
        for question in objects_in(paragraph.get("qas"))
        for answers in [[] if question.get("is_impossible") else _texts(question.get("answers"))]
    ]
    frame = frame_of(rows, table.name)
    return replace(table, frame=frame, lines=None, encoded=frozenset())


def _texts(answers: object) -> object:
    if not isinstance(answers, list):
        return answers
    return [answer.get("text") if isinstance(answer, dict) else answer for answer in answers]
