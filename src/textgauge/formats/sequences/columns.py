"""The usual names of the columns that hold tokens, tags and entities."""

from collections.abc import Mapping, Sequence

from textgauge.formats.names import EITHER_LABEL, USUAL, fold, names
from textgauge.formats.request import Reading
from textgauge.formats.side import no_column, value_column
from textgauge.formats.table import Table

TOKENS = names("tokens token words word form chars char characters 词 词语 单词 字 字符")
SENTENCE = names("sentence_id sent_id sentence_idx sentence# 句子编号")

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

NAMES = TOKENS.union(SENTENCE, *_OWN.values(), *_EITHER["ner"], *_EITHER["tagging"], *_LAST_RESORT)


def count_names(cells: Sequence[str]) -> int:
    return sum(fold(cell) in USUAL or fold(cell) in NAMES for cell in cells)


def marks_columns(
    table: Table, task: str, roles: Sequence[str], reading: Reading
) -> dict[str, str]:
    """The column of each role."""
    if not table.headed and table.columns[:1] == ["1"]:
        return _by_position(table, roles, reading)
    found: dict[str, str] = {}
    for role in reversed(roles):
        shared = len(roles) == 1 or role == "reference"
        usual = (_OWN[role], *((*_EITHER[task], *_LAST_RESORT) if shared else ()))
        alone, skip = len(roles) == 1, found.values()
        column = value_column(table, role, reading, usual, alone=alone, skip=skip)
        if column is None:
            raise no_column(table, role if table.headed else roles[0])
        found[role] = column
    return found


def tokens_column(table: Table, marks: Mapping[str, str]) -> str | None:
    return next((c for c in table.columns if fold(c) in TOKENS and c not in marks.values()), None)


def _by_position(table: Table, roles: Sequence[str], reading: Reading) -> dict[str, str]:
    """As in conlleval's input, the prediction stands last, and the reference before it."""
    chosen = {r: table.find((), reading.column_of(r), option=f"--{r}-column") for r in roles}
    free = [column for column in table.columns if column not in chosen.values()]
    if len(free) < list(chosen.values()).count(None):
        raise no_column(table, "reference")
    return {role: chosen[role] or free.pop() for role in reversed(roles)}
