import random

import polars as pl
import pytest

from textgauge.text.numerals import FIGURES, HAN_NUMERALS, SPELT_OUT, meanings, mentions

SPELLINGS = {
    24300: "24300|24,300|24.300|24 300|２４３００|2.43万|2万4300|两万四千三百|贰万肆仟叁佰|24.3k",
    24000: "两万四|2万4|2万4千|twenty-four thousand",
    20004: "两万零四",
    15: "十五|一十五|Fifteen",
    110: "一百一|一百一十|one hundred and ten",
    2020: "二〇二〇|两千零二十",
    1234.5: "1,234.5|1.234,5|1'234.50",
    3.14: "3.14|3,14|三点一四",
    100000: "1,00,000|十万|10 万",
    3200000: "3.2 million|3,2 Millionen|320万|三百二十万|3.2m",
    120000000: "1.2亿|一亿两千万|1亿2000万|一点二亿",
    1.5e12: "1.5万亿|一万五千亿|1.5 trillion",
    9: "September|Sept|ninth",
}


@pytest.mark.parametrize(("value", "spellings"), SPELLINGS.items())
def test_a_number_is_found_whole_and_understood(value, spellings):
    for spelt in spellings.split("|"):
        found = pl.Series([f"({spelt})"]).str.extract_all(f"{FIGURES}|{HAN_NUMERALS}|{SPELT_OUT}")
        assert found.to_list() == [[spelt]]
        assert value in mentions(spelt), spelt


def test_a_rounded_number_stands_for_a_range_and_a_date_for_none():
    assert meanings("24300") == [(24300, 24300)]
    assert meanings("2.4万") == [(23500, 24500)]
    assert meanings("两万多")[0] == (15000, 30000)
    assert meanings("1.5.2020") == []


def test_any_run_of_numerals_can_be_read():
    chance = random.Random(0)
    parts = [*"0019,.． '万亿千十零两点多余٣m", " million", "9" * 400, "one ", "and ", "may "]
    texts = pl.Series("".join(chance.choices(parts, k=6)) for _ in range(3000))
    found = texts.str.extract_all(f"{FIGURES}|{HAN_NUMERALS}|{SPELT_OUT}").explode().drop_nulls()
    for spelt in found.unique():
        assert all(value >= 0 for value in mentions(spelt)), spelt
        assert all(low <= high for low, high in meanings(spelt)), spelt
