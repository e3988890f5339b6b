"""CoNLL columns: a token on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

import polars as pl

from textgauge.formats.names import fold
from textgauge.formats.sequences.columns import TOKENS, count_names
from textgauge.formats.source import Source
from textgauge.formats.table import Table, first_true, line_numbers
from textgauge.text.tags import OUTSIDE, is_entity_tag

DOCUMENT = "document"
MOST_COLUMNS = 200

_CONLLU = ("index", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_CELL = r"[^ \t]+"
_WORD_AND_TAG = re.compile(r"./.|._[^a-z_]+$")
_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}
_TAG_LOOKS = [*map(re.compile, (r"\d+", "[A-Z][A-Z$_-]*", "[a-z]{1,2}", "[a-z]{3,5}"))]
_NEARLY_ALL = 0.8
_SAMPLE_LINES = 2000
_TITLE_LINES = 20


def claims(source: Source, *, both_sides: bool) -> bool | None:
    """Whether a text file has a token on each line, and not a sentence. None if either could be."""
    lines = [line for line in source.head.split("\n")[:_SAMPLE_LINES] if line.strip()]
    lines = [line.rstrip() for line in lines if not line.startswith(("# ", "-DOCSTART-"))]
    rows = [line.split() for line in lines]
    if not rows or _is_header(rows[0]):
        return bool(rows)
    if any(count_names(re.split("[\t,;|]", line)) > 1 for line in lines[:_TITLE_LINES]):
        return False
    is_even = Counter(map(len, rows)).most_common(1)[0][1] >= _NEARLY_ALL * len(rows)
    if _most("\t" in line and " " in line.rpartition("\t")[2] for line in lines):
        return is_even and len(rows) > _TITLE_LINES
    if _most(len(row) == 1 for row in rows):
        return is_even
    if _most(all(map(_WORD_AND_TAG.search, row)) and not is_entity_tag(row[-1]) for row in rows):
        return False
    has_breaks = is_even and bool(re.search(r"\S\s*\n\s*\n\s*\S", source.head))
    return both_sides or _start_with_words(rows, has_breaks)


def read_conll(source: Source) -> Table:
    """A row per token. Sentences end where the rows' lines are not consecutive."""
    texts = source.lines().str.strip_chars_end(" \t\r\u3000")
    frame = pl.DataFrame({"text": texts, "line": line_numbers(1, len(texts))})
    starts_document = texts.str.starts_with("-DOCSTART-") | texts.str.starts_with("# newdoc")
    if starts_document.any():
        frame = frame.with_columns(starts_document.cum_sum().alias(DOCUMENT))
    frame = frame.filter((texts != "") & ~starts_document)
    if frame.is_empty():
        raise source.error("it holds no examples", "Check that it was written in full.")
    separator, width = _shape(frame["text"])
    if width > MOST_COLUMNS:
        problem = f"it has {width:,} columns, over the limit of {MOST_COLUMNS}"
        raise source.error(problem, "If each line is a sentence, give --format lines.")
    frame = frame.with_columns(cells=_split(frame["text"], separator, width))
    frame = _without_comments(frame, width)
    if (row := first_true(frame["cells"].list.len() != width)) is not None:
        raise source.error(
            f"the line has {len(frame['cells'][row])} column(s), but most have {width}",
            "Give every token all of its tags. If a token holds a space, part the columns with "
            "tabs. If each line is a sentence, give --format lines.",
            line=frame["line"][row],
        )
    return _table(frame, width, source)


def _most(conditions: Iterable[bool]) -> bool:
    return fmean(conditions) > 0.5


def _is_header(cells: Sequence[str]) -> bool:
    return count_names(cells) > 1 and any(fold(cell) in TOKENS for cell in cells)


def _start_with_words(rows: Sequence[Sequence[str]], has_breaks: bool) -> bool | None:
    """A tag that starts a sentence is like the other tags, and a word is not."""
    ends = ((row[0], row[-1]) for row in rows)
    if fmean(_is_known_tag(a) and (z.isupper() or _is_known_tag(z)) for a, z in ends) > _NEARLY_ALL:
        return False
    # A lemma repeats its own word, and a head some word's number.
    later = {cell for first, *rest in rows for cell in rest if cell != first}
    recurring = fmean(r[0] in later and r[0].isdecimal() == r[-1].isdecimal() for r in rows)
    if has_breaks or len(rows) > _TITLE_LINES or any("-" in c and is_entity_tag(c) for c in later):
        return has_breaks or recurring <= _NEARLY_ALL
    # Too few lines for tags to recur: only their looks are left to go by.
    cells = [cell for row in rows for cell in row if any(map(str.isalnum, cell))]
    if recurring < 0.5 and not any(all(map(look.fullmatch, cells)) for look in _TAG_LOOKS):
        return True
    return None if recurring <= _NEARLY_ALL and all(len(row) == 2 for row in rows) else False


def _is_known_tag(cell: str) -> bool:
    """A bare B or I may be a word."""
    return cell == OUTSIDE or cell in _UNIVERSAL_TAGS or (len(cell) > 1 and is_entity_tag(cell))


def _shape(texts: pl.Series) -> tuple[str, int]:
    """The separator, and how many columns most lines have."""
    head = texts[:_SAMPLE_LINES].to_list()
    sample = [text for text in head if not text.startswith("#")] or head
    tabbed = _most("\t" in text and " " not in text.rpartition("\t")[2] for text in sample)
    widths = Counter(len(re.findall(r"[^\t]+" if tabbed else _CELL, text)) for text in sample)
    return "\t" if tabbed else " ", max(widths, key=lambda width: (widths[width], width))


def _split(texts: pl.Series, separator: str, width: int) -> pl.Series:
    cells = texts.str.split(separator)
    untidy = cells.list.len() != width
    if not untidy.any():
        return cells
    loose = pl.col("text").str.extract_all(_CELL)
    # A line that starts with a space and lacks a column has that space as its token.
    is_space = pl.col("text").str.starts_with(" ") & (loose.list.len() == width - 1)
    mended = pl.when(is_space).then(pl.concat_list(pl.lit(" "), loose)).otherwise(loose)
    return cells.zip_with(~untidy, texts.to_frame("text").select(mended).to_series())


def _without_comments(frame: pl.DataFrame, width: int) -> pl.DataFrame:
    """A line above a sentence that starts with # is a comment, unless it ends in a tag."""
    hashed = frame["text"].str.starts_with("#")
    if not hashed.any():
        return frame
    seen = frame["cells"].filter(~hashed).list.last().unique()
    last = pl.col("cells").list.last()
    is_token = (
        (pl.col("cells").list.len() == width)
        & ~pl.col("text").str.contains(" = ", literal=True)
        & (last.is_in(seen.implode()) | last.str.contains(r"^([A-Z][-_].+|[^a-z0-9]+)$"))
    )
    sentence = (pl.col("line").diff() != 1).fill_null(True).cum_sum()
    kept = frame.with_columns(kept=is_token | ~hashed, sentence=sentence)
    return kept.filter(pl.col("kept").cum_max().over("sentence"))


def _table(frame: pl.DataFrame, width: int, source: Source) -> Table:
    first = frame["cells"][0].to_list() if frame.height else []
    headed = _is_header(first) and len(set(first)) == width
    is_conllu = width == len(_CONLLU) and bool(first) and bool(re.match(r"1(-\d+)?$", first[0]))
    names = _CONLLU if is_conllu else first if headed else map(str, range(1, width + 1))
    columns = {name: frame["cells"].list.get(index) for index, name in enumerate(names)}
    table, lines = pl.DataFrame(columns), frame["line"]
    if DOCUMENT in frame and DOCUMENT not in table:
        table = table.with_columns(frame[DOCUMENT].cast(pl.String))
    if is_conllu:
        # Ranges such as 1-2 and empty nodes such as 1.1 are no words, and end no sentence.
        is_word = table["index"].str.contains(r"^\d+$")
        sentence = (lines.diff() != 1).fill_null(True).cum_sum()
        table, lines = table.with_columns(sent_id=sentence).filter(is_word), lines.filter(is_word)
    name = "conllu" if is_conllu else "conll"
    read = Table(source.name, name, table, lines, headed or is_conllu, notes=source.notes)
    return read.take(slice(1, None)) if headed else read
