"""Unicode normalisation."""

import polars as pl


def nfc(texts: pl.Series) -> pl.Series:
    """The texts in NFC."""
    return texts.str.normalize("NFC")
