import sys
import unicodedata

import polars as pl

from textgauge.text.normalize import fold_width, nfc


def test_nfc_misses_no_character_that_changes_or_composes():
    characters = pl.Series([chr(p) for p in range(sys.maxunicode + 1) if not 0xD800 <= p < 0xE000])
    decomposed = characters.str.normalize("NFD")
    changed = decomposed != characters
    texts = pl.concat([characters.filter(changed), decomposed.filter(changed)])
    assert nfc(texts).equals(texts.str.normalize("NFC"))


def test_nfc_keeps_nulls_and_leaves_its_input_alone():
    texts = pl.Series("name", ["cafe\u0301", None, "plain", "q\u0307\u0323"])
    assert nfc(texts).to_list() == ["café", None, "plain", "q\u0323\u0307"]
    assert texts[0] == "cafe\u0301"
    assert nfc(texts).name == "name"


def test_fold_width_changes_nothing_but_width():
    assert fold_width(pl.Series(["２０３０，Ａ\u3000ｶﾞ x² ①。"])).to_list() == ["2030,A ガ x² ①。"]


def test_nfc_of_a_long_column_is_that_of_each_text():
    texts = [None, "", "plain", "schön", "e\u0301", "“quoted”", "北京\uf900"] * 100
    expected = [text and unicodedata.normalize("NFC", text) for text in texts]
    assert nfc(pl.Series(texts)).to_list() == expected
    assert nfc(pl.Series(["plain"] * 700)).to_list() == ["plain"] * 700
