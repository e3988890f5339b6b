"""Numbers in a prediction that neither its source nor its references hold."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping

import polars as pl

from textgauge.core.examples import Examples
from textgauge.text.numerals import FIGURES, HAN_NUMERALS, SPELT_OUT, meanings, mentions

# Most Han numerals are parts of words (一定, 万一, 十分), so one is a claim only before a unit.
_UNITS = "[元块年月日天岁人名件次吨]|个月|美元|欧元|小时|公里|公斤"
_CLAIM = rf"(?m)^[ \t]*\d+[.)、] |[A-Za-z]-?\d+|\d+:\d\d|{FIGURES}|{HAN_NUMERALS}(?:{_UNITS})"
# An item's number in a list, a name such as COVID-19, a time of day, and 零件, 一人 or 千万人.
_NO_CLAIM = rf"^[A-Za-z]|[ :](?:\d\d)?$|^(?:[^\d二三四五六七八九十]|[百千万亿].*|.*零)(?:{_UNITS})$"
_MENTION = f"{FIGURES}|{HAN_NUMERALS}|{SPELT_OUT}"


def invented_numbers(examples: Examples) -> pl.DataFrame:
    """Each such number, as it is `spelt`, with its example's `row`."""
    claims = _found(examples.prediction, _CLAIM).filter(~pl.col("spelt").str.contains(_NO_CLAIM))
    if claims.is_empty():
        return claims
    known = _known(examples)
    # Most numbers are copied as they stand. Only the others need to be understood.
    claims = claims.join(_found(known, FIGURES, claims), on=claims.columns, how="anti")
    meant = _valued(claims, meanings, "low", "high")
    held = _valued(_found(known, _MENTION, claims), lambda s: zip(mentions(s)), "value")
    nearest = meant.sort("low").join_asof(
        held.select("row", "value").sort("value"),
        left_on="low",
        right_on="value",
        by="row",
        strategy="forward",
        check_sortedness=False,
    )
    supported = (pl.col("value") <= pl.col("high")).any()
    verdicts = nearest.group_by("row", "spelt").agg(supported=supported)
    return verdicts.filter(~pl.col("supported")).select("row", "spelt").sort("row", "spelt")


def places(prediction: str, invented: Container[str]) -> list[tuple[int, int]]:
    """Where these numbers stand in a text, each whole and not as part of a longer one."""
    claims = pl.Series([prediction]).str.extract_all(_CLAIM).item()
    return list(_places(prediction, claims, invented))


def _places(text: str, claims: Iterable[str], wanted: Container[str]) -> Iterator[tuple[int, int]]:
    end = 0
    for spelt in claims:
        start = text.index(spelt, end)
        end = start + len(spelt)
        if spelt in wanted:
            yield start, end


def corrected(examples: Examples, invented: pl.DataFrame) -> pl.Series:
    """The predictions with each invented number as one that they lack of the reference, or cut."""
    lacking = _found(examples.reference.list.first(), _CLAIM, invented).join(
        _found(examples.prediction, _CLAIM, invented),
        on=["row", "spelt"],
        how="anti",
        maintain_order="left",
    )
    turn = pl.int_range(pl.len()).over("row")
    swaps = invented.select("row", "spelt", turn=turn).join(
        lacking.select("row", right="spelt", turn=turn), on=["row", "turn"], how="left"
    )
    rights: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for row, spelt, right in swaps.select("row", "spelt", "right").iter_rows():
        rights[row][spelt] = right or ""
    texts = examples.prediction.gather(list(rights))
    claims = texts.str.extract_all(_CLAIM).to_list()
    mended = list(map(_swapped, texts, claims, rights.values()))
    return examples.prediction.clone().scatter(list(rights), pl.Series(mended, dtype=pl.String))


def _swapped(text: str, claims: Iterable[str], rights: Mapping[str, str]) -> str:
    parts, done = [], 0
    for start, end in _places(text, claims, rights):
        parts += [text[done:start], rights[text[start:end]]]
        done = end
    return "".join([*parts, text[done:]])


def _known(examples: Examples) -> pl.Series:
    references = examples.reference.list.join("\n")
    return references + "\n" + examples["text"].fill_null("") if "text" in examples else references


def _found(texts: pl.Series, pattern: str, among: pl.DataFrame | None = None) -> pl.DataFrame:
    """Each text's distinct matches; with `among`, only those of the rows that it names."""
    frame = texts.to_frame("spelt").with_row_index("row")
    if among is not None:
        frame = frame[among["row"].unique().sort()]
    matches = frame.lazy().with_columns(pl.col("spelt").str.extract_all(pattern)).explode("spelt")
    return matches.drop_nulls().unique(maintain_order=True).collect(engine="streaming")


def _valued(
    found: pl.DataFrame, read: Callable[[str], Iterable[tuple[float, ...]]], *columns: str
) -> pl.DataFrame:
    """A row for each reading of each number. Each distinct spelling is read once."""
    rows = [(spelt, *values) for spelt in found["spelt"].unique() for values in read(spelt)]
    schema = pl.Schema({"spelt": pl.String(), **dict.fromkeys(columns, pl.Float64())})
    return found.join(pl.DataFrame(rows, schema, orient="row"), on="spelt")
