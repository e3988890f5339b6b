import copy
import random

import jieba
import polars as pl
import pytest
import rjieba

from textgauge.core.errors import InputError
from textgauge.text.jieba import describe, segment

PROSE = (
    "甲方应当在合同生效之日起三十日内向乙方支付全部价款逾期支付的按日承担违约金"
    "他向公司发出要约邀请后又撤回了双方协商不成可以向有管辖权的人民法院提起诉讼"
)
ODDITIES = [*"ab1 2._-%+#&，。\n\té𠮷㐀鿖１①", "C++", "AT&T", "T恤", "3.14", "哈哈哈", "对对对对对"]
INVITATION = "他向公司发出要约邀请"


@pytest.fixture(scope="module")
def standard():
    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


def stretch(rng, longest):
    start = rng.randrange(len(PROSE))
    return PROSE[start : start + rng.randint(1, longest)]


def generated(rng, size):
    def piece():
        return rng.choice([rng.choice(ODDITIES), stretch(rng, 9), chr(rng.randint(0x4E00, 0x9FFF))])

    return ["".join(piece() for _ in range(rng.randrange(10))) for _ in range(size)]


def words_of(tokenizer, text):
    return " ".join(word for word in tokenizer.cut(text) if any(map(str.isalnum, word)))


def cut(text, dictionary=None):
    return segment(pl.Series([text]), dictionary)[0]


def test_equals_jieba_on_generated_text(standard):
    texts = generated(random.Random(0), 3000)
    assert segment(pl.Series(texts)).to_list() == [words_of(standard, text) for text in texts]


def test_equals_jieba_with_a_user_dictionary(standard, tmp_path, monkeypatch):
    rng = random.Random(1)
    words = {stretch(rng, 5) for _ in range(40)} - set(PROSE)
    entries = [word + rng.choice(["", " nz", " 0", " 7", " 90000 n"]) for word in sorted(words)]
    path = tmp_path / "terms.txt"
    path.write_text("\n".join([*entries, "a_b 3 eng", "b-1", "Edu Trust 20"]), encoding="utf-8")
    monkeypatch.setattr(jieba.finalseg, "Force_Split_Words", set())
    tuned = copy.copy(standard)
    tuned.FREQ = dict(standard.FREQ)
    with path.open("rb") as file:
        tuned.load_userdict(file)
    texts = [*generated(rng, 1500), "用a_b和b-1、a-b"]
    assert segment(pl.Series(texts), path).to_list() == [words_of(tuned, text) for text in texts]


def test_spaces_and_punctuation_are_not_words():
    texts = pl.Series(["COVID-19 疫苗。", None, "", "……", "café"])
    assert segment(texts).to_list() == ["COVID 19 疫苗", None, "", "", "caf é"]
    assert segment(texts.clear()).to_list() == []


def test_other_code_cannot_change_the_words(tmp_path):
    rjieba.add_word("要约邀请", 1000, None)
    path = tmp_path / "terms.txt"
    path.write_text("要约邀请", encoding="utf-8")
    assert cut(INVITATION, path) == "他 向 公司 发出 要约邀请"
    assert cut(INVITATION) == "他 向 公司 发出 要约 邀请"


def test_an_edited_dictionary_takes_effect(tmp_path):
    path = tmp_path / "terms.txt"
    path.write_text("要约邀请", encoding="utf-8")
    before = cut(INVITATION, path), describe(path)
    path.write_text("发出要约", encoding="utf-8")
    assert cut(INVITATION, path) == "他 向 公司 发出要约 邀请" != before[0]
    assert len({describe(), describe(path), before[1]}) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("separator", [" ", "\t", ",", "\u3000"])
def test_a_dictionary_is_the_same_however_it_is_saved(tmp_path, encoding, separator):
    clean, saved = tmp_path / "clean.txt", tmp_path / "saved.txt"
    clean.write_text("要约邀请 20 n\n不可抗力\n", encoding="utf-8")
    saved.write_bytes("要约邀请 20 n\r\n\r\n不可抗力 \r\n".replace(" ", separator).encode(encoding))
    assert describe(saved) == describe(clean)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "terms.txt: the dictionary cannot be read"),
        (b"PK\x03\x04\x00\x00", "terms.txt, line 1: the dictionary is not a text file"),
        (b"a 1\nb " + b"9" * 5000, "terms.txt, line 2: the word's frequency is too high"),
    ],
    ids=["absent", "binary", "huge"],
)
def test_a_bad_dictionary_is_named(tmp_path, data, message):
    path = tmp_path / "terms.txt"
    if data:
        path.write_bytes(data)
    with pytest.raises(InputError, match=message):
        describe(path)
