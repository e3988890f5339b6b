"""A table's saved log-probabilities, or else its texts for a model to score."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from textgauge.core.errors import InputError, listing
from textgauge.formats import names
from textgauge.formats.cells import as_text, text_of
from textgauge.formats.logprobs import responses
from textgauge.formats.logprobs.numbers import LISTS, Stray, parse_numbers
from textgauge.formats.request import Reading
from textgauge.formats.side import Side, other_columns, side_of
from textgauge.formats.table import VALUE, Table, first_true
from textgauge.text.normalize import nfc

LOGPROBS = names.names(
    "logprobs logprob token_logprobs token_logprob log_probabilities log_probability logps logp "
    "per_token_logps token_logps 对数概率"
)
# Not a prompt: beside log-probabilities it is seldom the text that they belong to.
_TEXT = (names.TEXT[0], names.names("sentence content document article 句子 内容 正文"))
_OPTION = "--prediction-column"


def prediction_side(table: Table, reading: Reading) -> Side:
    """Lines of numbers may be text too, so they are also kept as ``verbatim``.

    Text may be numbers with a slip in them, so ``stray`` marks its first word that is no number.
    """
    column = table.find([LOGPROBS], reading.prediction_column, option=_OPTION)
    holders = [key for key in responses.KEYS if key in table.columns and table.is_nested(key)]
    if holders and (column is None or column in holders):
        records = table.records()
        parts = _scored(table, lambda row: responses.from_response(records[row]))
        return _side(table, reading, holders[0], parts)
    column = column or _text_column(table, reading, [*names.PREDICTION, *_TEXT, *names.TEXT])
    cells = table[column]
    if table.is_nested(column) and not _holds_numbers(cells.dtype):
        values = table.values(column)
        ids = table.values("token_ids") if "token_ids" in table.columns else [None] * len(table)
        parts = _scored(table, lambda row: responses.from_cell(values[row], ids[row]))
    elif table.is_nested(column):
        parts = {"prediction": _without_padding(table, cells.cast(LISTS))}
    else:
        parts = _numbers_or_text(table, column)
    return _side(table, reading, column, parts)


def reference_side(table: Table, reading: Reading) -> Side:
    """The texts that saved log-probabilities belong to."""
    usual = [*_TEXT, *names.REFERENCE, *names.TEXT]
    column = table.find((), reading.reference_column, option="--reference-column")
    column = column or _text_column(table, reading, usual)
    parts = {"text": nfc(as_text(table[column]))}
    return side_of(table, "reference", reading, parts, {"text": column})


def _text_column(table: Table, reading: Reading, usual: list[frozenset[str]]) -> str:
    chosen = reading.text_column if table.headed else None
    if column := table.find(usual, chosen, option=_OPTION):
        return column
    others = [VALUE] if VALUE in table.columns else other_columns(table, reading)
    if len(others) != 1:
        raise table.error(
            f"it has no column of log-probabilities or text, among: {listing(table.columns, 20)}",
            f"Call one logprobs or text, or name it with {_OPTION}.",
        )
    return others[0]


def _side(table: Table, reading: Reading, column: str, parts: dict[str, pl.Series]) -> Side:
    origins: dict[str, str | None] = {"prediction": column}
    if parts["prediction"].dtype != pl.String:
        chosen = table.named(reading.text_column) if reading.text_column is not None else None
        if "text" not in parts or chosen:
            origins["text"] = chosen or table.find(_TEXT, option="--text-column", skip=[column])
        if origin := origins.get("text"):
            parts["text"] = nfc(as_text(table[origin]))
        parts.setdefault("text", pl.repeat(None, len(table), dtype=pl.String, eager=True))
    side = side_of(table, "prediction", reading, parts, origins)
    is_blank = "text" in side and side["text"].null_count() == len(side)
    return replace(side, frame=side.frame.drop("text")) if is_blank else side


def _holds_numbers(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric()


def _numbers_or_text(table: Table, column: str) -> dict[str, pl.Series]:
    texts = as_text(table[column])
    numbers, is_named = parse_numbers(texts), names.fold(column) in LOGPROBS
    if isinstance(numbers, Stray):
        if is_named:
            problem = f"{numbers.word!r} is not a log-probability"
            raise table.error(problem, "Give a number for each token.", row=numbers.row)
        stray = pl.repeat(None, len(table), dtype=pl.String, eager=True)
        return {"prediction": nfc(texts), "stray": stray.scatter(numbers.row, numbers.word)}
    if not is_named:
        return {"prediction": numbers, "verbatim": texts}
    is_single = not ((numbers.list.len() > 1).any() or texts.str.contains("[", literal=True).any())
    if is_single and len(table) > 1:
        raise table.error(
            f"{column} has one number a row, which could be a token's, a text's sum or its mean",
            "Give each text a row, with a list of its tokens' numbers.",
        )
    return {"prediction": numbers}


def _without_padding(table: Table, lists: pl.Series) -> pl.Series:
    """Rows of one length are a padded batch."""
    if len(lists) < 2 or lists.list.len().n_unique() > 1:
        return lists
    last_two = lists.list.tail(2).list.eval(pl.element() == 0).list.sum() == 2
    if (row := first_true(last_two)) is not None and table.lines is None:
        raise table.error(
            "the row ends in zeros, which may be padding or certain tokens",
            "Pad with NaN, or give lists of different lengths.",
            row=row,
        )
    value = pl.element()
    return lists.list.eval(value.filter(value.fill_nan(None).backward_fill().is_not_null()))


def _scored(table: Table, read: Callable[[int], responses.Scored | None]) -> dict[str, pl.Series]:
    found = []
    for row in range(len(table)):
        try:
            scored = read(row)
        except InputError as error:
            raise table.error(error.problem, error.remedy, row=row) from None
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            scored = None
        if scored is None:
            raise table.error(
                "there are no log-probabilities in a known layout",
                "Run a failed request again, with logprobs turned on. Or give a list of numbers.",
                row=row,
            )
        found.append(scored)
    parts = {"prediction": pl.Series([scored.logprobs for scored in found], dtype=LISTS)}
    texts = pl.Series([text_of(scored.text) for scored in found], dtype=pl.String)
    return parts if texts.null_count() == len(texts) else {**parts, "text": texts}
