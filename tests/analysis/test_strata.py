import polars as pl
import pytest

import textgauge as tg


def sizes(by, **columns):
    data = pl.DataFrame(columns).with_columns(score=1.0)
    return {name: part.n for name, part in tg.score("ratings", data=data).by(by).items()}


def test_strata_are_trimmed_text_in_natural_order_with_blanks_last():
    found = sizes("release", release=["v10", " v2", "v2", "", None])
    assert list(found.items()) == [("v2", 2), ("v10", 1), ("(missing)", 2)]


def test_a_field_is_found_in_any_letter_case():
    assert sizes("region", Region=["a", "b", "a"]) == {"a": 2, "b": 1}


@pytest.mark.parametrize("as_type", [int, str])
def test_many_numbers_fall_into_quartiles(as_type):
    found = sizes("age", age=[as_type(age) for age in range(100)])
    assert found == {"<25": 25, "[25, 50)": 25, "[50, 75)": 25, ">=75": 25}


def test_codes_and_few_numbers_are_not_binned():
    assert len(sizes("shop", shop=[f"{n:03}" for n in range(40)])) == 40
    assert sizes("stars", stars=[1.0, 2.0, 2.0]) == {"1": 1, "2": 2}


def test_given_bins_keep_words_apart():
    found = sizes("age(bins=18|60)", age=["17", "18", "60", "unknown", ""])
    assert list(found) == ["<18", "[18, 60)", ">=60", "unknown", "(missing)"]


def test_fields_cross():
    found = sizes("a*b", a=["x", "x", "y"], b=["1", "2", "1"])
    assert list(found) == ["x × 1", "x × 2", "y × 1"]


@pytest.mark.parametrize(
    ("feature", "yes", "no"),
    [
        ("digits", ["room 12", "第３条"], ["第三条"]),
        ("abbreviations", ["按LPR计息", "the U.S. law", "B2B sales"], ["I am Here", "合同"]),
        ("terms(file=words.txt)", ["Modern ART.", "不可抗力条款"], ["a party", "抗力"]),
        ("unknown_words(file=words.txt)", ["modren art", "不可抗力条款"], ["Art, 12!", "不可抗力"]),
    ],
)
def test_features_need_no_column(feature, yes, no, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text("art\n\n不可抗力\n", encoding="gb18030")
    assert sizes(feature, text=yes) == {"yes": len(yes)}
    assert sizes(feature, text=no) == {"no": len(no)}


def test_script_and_length():
    texts = ["合同", "PPP项目", "закон", "?"]
    assert list(sizes("script", text=texts)) == ["Cyrillic", "Han", "Han+Latin", "other"]
    assert sizes("length(bins=3|)", text=texts) == {"<3": 2, ">=3": 2}


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("regoin", "Did you mean 'region'"),
        ("length", "needs each example's text"),
        ("region(bins=3)", "no numbers"),
        ("region(bins=low|high)", "bins cannot be"),
        ("region(size=3)", "no option 'size'"),
    ],
)
def test_a_bad_slice_names_its_cause(by, message):
    with pytest.raises(tg.InputError, match=message):
        sizes(by, region=["north"])


def test_too_many_slices_are_refused():
    with pytest.raises(tg.InputError, match="the limit is 10,000"):
        sizes("user", user=[f"u{n}" for n in range(10_001)])
