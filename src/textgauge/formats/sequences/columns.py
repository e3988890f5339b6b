"""The usual names of the columns that hold tokens, tags and entities."""

import re
from collections.abc import Mapping, Sequence

from textgauge.formats.cells import as_text
from textgauge.formats.names import EITHER_LABEL, TEXT, USUAL, fold, names
from textgauge.formats.request import Reading
from textgauge.formats.side import no_column, value_column
from textgauge.formats.table import Table
from textgauge.text.tags import OUTSIDE, is_entity_tag, parse_tag

TOKENS = names("tokens token words word form chars char characters 词 词语 单词 字 字符")
SENTENCE = names("sentence_id sent_id sentence_idx sentence# sentence sent 句子编号")
DOCUMENT_ID = names("doc_id document_id text_id note_id doc document file filename 文档编号")

_MARKS = "tag tags entities ents spans ner pos"
_OWN = {
    "reference": names(
        " ".join(f"{a}_{b}" for a in ("gold", "true", "ref") for b in _MARKS.split())
    ),
    "prediction": names(
        " ".join(f"{a}_{b}" for a in ("pred", "predicted") for b in _MARKS.split())
    ),
}
_EITHER = {
    "ner": (names("entities ents ner ner_tags ner_tag entity_list 实体"), names("spans")),
    "tagging": (names("upos pos pos_tags pos_tag 词性"), names("xpos")),
}
_LAST_RESORT = (names("tag tags"), *EITHER_LABEL)
_BY_A_MODEL = re.compile("pred(?!icate)|model|预测|模型")
_SCORE = re.compile(r"[01]|-?\d*\.\d+(e-?\d+)?")
_ONE_SIDE = ("it has one column of tags", "Give the file of references with -r.")
_SAMPLE_ROWS = 2000

NAMES = TOKENS.union(SENTENCE, *_OWN.values(), *_EITHER["ner"], *_EITHER["tagging"], *_LAST_RESORT)


def count_names(cells: Sequence[str]) -> int:
    return sum(fold(cell) in USUAL or fold(cell) in NAMES for cell in cells)


def marks_columns(
    table: Table, task: str, roles: Sequence[str], reading: Reading
) -> dict[str, str]:
    """The column of each role."""
    if not table.headed and table.columns[:1] == ["1"]:
        return _by_position(table, task, roles, reading)
    found: dict[str, str] = {}
    for role in reversed(roles):
        shared = len(roles) == 1 or role == "reference"
        usual = [_OWN[role]]
        if role == "prediction":
            # A file of predictions often keeps a copy of the reference, under its usual name.
            nested = map(fold, filter(table.is_nested, table.columns))
            usual.append(frozenset(filter(_BY_A_MODEL.search, nested)))
        usual += (*_EITHER[task], *_LAST_RESORT) if shared else ()
        alone, skip = len(roles) == 1, found.values()
        column = value_column(table, role, reading, usual, alone=alone, skip=skip)
        if column is None:
            raise no_column(table, role if table.headed else roles[0])
        found[role] = column
    return found


def tokens_column(table: Table, marks: Mapping[str, str]) -> str | None:
    """By its name, or a text that comes as a list, or else the first that is no running number."""
    free = [column for column in table.columns if column not in marks.values()]
    if table.headed:
        named = (column for column in free if fold(column) in TOKENS)
        listed = (column for column in free if fold(column) in TEXT[0] and table.is_nested(column))
        return next(named, None) or next(listed, None)
    free = [column for column in free if column.isdecimal() and not _holds_scores(table, column)]
    if len(free) > 1 and all(map(str.isdecimal, _sample(table, free[0]))):
        return free[1]
    return next(iter(free), None)


def _by_position(table: Table, task: str, roles: Sequence[str], reading: Reading) -> dict[str, str]:
    """As in conlleval's input, the prediction stands last, and the reference before it.

    This is a guess, which must not turn words, scores or predictions into references.
    """
    chosen = {r: table.find((), reading.column_of(r), option=f"--{r}-column") for r in roles}
    free = [
        column
        for column in _tag_columns(table, task == "ner" and not reading.labels)
        if column not in chosen.values()
    ]
    if len(free) < list(chosen.values()).count(None):
        raise table.error(*_ONE_SIDE)
    found = {role: chosen[role] or free.pop() for role in reversed(roles)}
    if "reference" not in roles or chosen["reference"]:
        return found
    wanted = set(_sample(table, found["reference"]))
    if len(roles) > 1 and found["reference"] == "1":
        shared = wanted.intersection(_sample(table, found["prediction"]))
        if not all(map(is_entity_tag, wanted)) and 2 * len(shared) < len(wanted):
            raise table.error(*_ONE_SIDE)
    elif len(roles) == 1 and free and free[-1] != "1":
        wanted -= {OUTSIDE}
        if 2 * len(wanted.intersection(_sample(table, free[-1]))) > len(wanted):
            problem = f"columns {free[-1]} and {found['reference']} could both hold the reference"
            raise table.error(problem, "Choose one with --reference-column.")
    return found


def _tag_columns(table: Table, are_entity_tags: bool) -> list[str]:
    columns = [c for c in table.columns if c.isdecimal() and not _holds_scores(table, c)]
    if not are_entity_tags:
        return columns
    samples = {column: _sample(table, column) for column in columns}
    marked = [c for c, cells in samples.items() if 10 * sum(map(is_entity_tag, cells)) > len(cells)]
    if not marked:
        return columns
    # Bare types, such as PER, show themselves by standing in another column too.
    types = {parse_tag(tag).label for tag in samples[marked[-1]]}
    bare = [
        c for c, cells in samples.items() if 2 * sum(map(types.__contains__, cells)) > len(cells)
    ]
    return [column for column in columns if column in marked or column in bare]


def _holds_scores(table: Table, column: str) -> bool:
    cells = _sample(table, column)
    return all(map(_SCORE.fullmatch, cells)) and not all(map(str.isdecimal, cells))


def _sample(table: Table, column: str) -> list[str]:
    return as_text(table[column][:_SAMPLE_ROWS]).drop_nulls().to_list()
