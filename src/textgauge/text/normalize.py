"""Unicode normalisation."""

import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl

from textgauge.core.arrays import Ints, offsets_of

# Every character that NFC may change or join to the one before it, and a few more.
_MAYBE_NOT_NFC = (
    r"[\p{M}\u0374\u037e\u0387\u0958-\u095f\u09dc-\u09df\u0a33\u0a36\u0a59-\u0a5e\u0b5c\u0b5d"
    r"\u0f43-\u0f69\u1161-\u11c2\u1f71-\u2001\u2126-\u212b\u2329\u232a\u2adc\uf900-\ufb4e"
    r"\U00016d67\U0001d15e-\U0001d1c0\U0002f800-\U0002fa1d]"
)
_LEAST_LEAD = "\u0300".encode()[0]
# Under so many texts, Python is done before a call to Polars has begun.
_FEW = 100
_WIDTH_FORMS = r"[\u3000\uff01-\uffee]"
_USUAL_WIDTH = {
    point: chr(int(unicodedata.decomposition(chr(point)).split()[1], 16))
    for point in (0x3000, *range(0xFF01, 0xFFEF))
    if unicodedata.decomposition(chr(point))
}


def nfc(texts: pl.Series) -> pl.Series:
    """The texts in NFC."""
    if len(texts) < _FEW and all(unicodedata.is_normalized("NFC", t) for t in texts.to_list() if t):
        return texts
    rows = _beyond_latin(texts)
    doubtful = texts.gather(rows).str.contains(_MAYBE_NOT_NFC)
    if not doubtful.any():
        return texts
    rows = rows[doubtful.arg_true()]
    return texts.clone().scatter(rows, texts.gather(rows).str.normalize("NFC"))


def _beyond_latin(texts: pl.Series) -> Ints:
    """The rows with a character from U+0300 up. A pattern takes ten times as long to find them."""
    sizes = texts.str.len_bytes().fill_null(0).to_numpy()
    rows = np.flatnonzero(sizes > texts.str.len_chars().fill_null(0).to_numpy())
    data = np.frombuffer(utf8(texts.gather(rows)), np.uint8)
    return rows[np.maximum.reduceat(data, offsets_of(sizes[rows])[:-1]) >= _LEAST_LEAD]


def utf8(texts: pl.Series) -> bytes:
    """The texts end to end."""
    data: bytes = texts.str.join().cast(pl.Binary).item()
    return data


def fold_width(texts: pl.Series) -> pl.Series:
    """Full-width letters, digits and signs as ASCII, and half-width kana as the usual ones."""
    return rewrite(
        texts, _WIDTH_FORMS, lambda text: unicodedata.normalize("NFC", text.translate(_USUAL_WIDTH))
    )


def rewrite(texts: pl.Series, pattern: str, change: Callable[[str], str]) -> pl.Series:
    """The texts, with `change` applied to those in which `pattern` is found."""
    found = texts.str.contains(pattern)
    if not found.any():
        return texts
    rows = found.arg_true()
    return texts.clone().scatter(rows, [change(text) for text in texts.gather(rows)])
