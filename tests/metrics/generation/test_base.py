import pytest

import textgauge as tg
from support.laws import value_of
from support.texts import examples_of, random_pairs
from textgauge.core.errors import InputError
from textgauge.metrics.catalog import create
from textgauge.metrics.generation import base

ENGLISH, CHINESE = "the red boat left early", "我们明天去上海开会"
JAPANESE, THAI = "明日は東京で会議があります", "พรุ่งนี้เราจะไปประชุม"


def settled(spelling, references):
    return create("generation", spelling).settle(examples_of([""] * len(references), references))


def notes(predictions, references, spelling):
    run = tg.score("generation", prediction=predictions, reference=references, metrics=[spelling])
    return " ".join(run.to_dict()["notes"])


@pytest.mark.parametrize(
    ("references", "for_bleu", "for_rouge"),
    [
        ([ENGLISH], "13a", "words"),
        (["Привет, мир", "大韓民國은 민주공화국이다"], "13a", "words"),
        (["The court read the term 违约 as a breach of the contract"], "13a", "words"),
        ([CHINESE, "请使用 Kubernetes Deployment 部署"], "jieba", "jieba"),
        ([CHINESE] * 3 + [ENGLISH] * 7, "jieba", "jieba"),
        ([CHINESE] + [ENGLISH] * 30, "13a+char", "words+char"),
        ([JAPANESE] * 4 + ["東京都知事選挙"], "char", "char"),
        ([THAI], "char", "char"),
        ([JAPANESE, ENGLISH], "13a+char", "words+char"),
    ],
)
def test_auto_suits_the_references(references, for_bleu, for_rouge):
    assert settled("bleu", references).tokenize == for_bleu
    assert settled("rouge1", references).tokenize == for_rouge


def test_auto_ignores_row_order():
    references = [f"{text} {n}" for n in range(700) for text in (CHINESE, JAPANESE, ENGLISH)]
    assert settled("bleu", references) == settled("bleu", references[::-1])


def test_a_few_chinese_rows_among_english_ones_get_part_credit_and_a_note():
    predictions, references = [ENGLISH] * 9 + ["我们明天去北京开会"], [ENGLISH] * 9 + [CHINESE]
    value = value_of(examples_of(predictions, references), "rouge1")
    assert value == pytest.approx((9 + 7 / 9) / 10)
    assert "mix scripts" in notes(predictions, references, "rouge1")


def test_a_tokenizer_that_cannot_split_the_references_gets_a_note():
    assert "does not split" in notes([CHINESE], [CHINESE], "bleu(tokenize=13a)")
    assert "does not split" not in notes([CHINESE], [CHINESE], "bleu")


def test_ascii_refuses_text_that_it_would_mostly_delete():
    with pytest.raises(InputError, match="example 2: tokenize=ascii would delete"):
        settled("rouge1(tokenize=ascii)", [ENGLISH, "利润增长5%"])
    assert settled("rouge1(tokenize=ascii)", ["“crème brûlée”"]).tokenize == "ascii"


def test_the_signature_names_tokenizer_dictionary_and_references(tmp_path):
    (terms := tmp_path / "terms.txt").write_text("要约邀请\n", encoding="utf-8")
    plain = settled("bleu", [CHINESE]).signature({})
    assert "|nrefs:1|" in plain
    assert "|tokenize:jieba-0.42.1|" in plain
    with_terms = settled(f"bleu(dictionary={terms})", [CHINESE]).signature({})
    assert with_terms != plain
    assert "terms.txt" not in with_terms
    assert "|nrefs:1-2|" in settled("chrf", [["a"], ["a", "b"]]).signature({})


def test_a_dictionary_needs_jieba():
    with pytest.raises(InputError, match="uses no dictionary"):
        create("generation", "bleu(tokenize=zh,dictionary=terms.txt)")


def test_width_is_a_difference_with_a_note_unless_folded():
    wide, narrow = ["会议在２０３０年举行，共３天"], ["会议在2030年举行,共3天"]
    examples = examples_of(wide, narrow)
    assert value_of(examples, "bleu(tokenize=zh)") == pytest.approx(19.10, abs=0.005)
    for name in ["bleu", "chrf", "rougeL"]:
        assert "fold_width" in notes(wide, narrow, name)
        assert "fold_width" not in notes(wide, wide, name)
        assert value_of(examples, f"{name}(fold_width=true)") == value_of(
            examples_of(narrow, narrow), name
        )


@pytest.mark.parametrize("spelling", ["bleu", "chrf++", "rougeLsum(stem=true)"])
def test_batches_on_threads_add_up_to_one_batch(spelling, monkeypatch):
    examples = examples_of(*random_pairs(100, most_references=3))
    whole = value_of(examples, spelling)
    monkeypatch.setattr(base, "CHUNK_BYTES", 2000)
    assert value_of(examples, spelling) == pytest.approx(whole)


@pytest.mark.parametrize("spelling", ["bleu", "chrf++", "rougeLsum(stem=true)"])
def test_no_examples_make_an_empty_tally(spelling):
    assert settled(spelling, [ENGLISH]).statistic.count(examples_of([], [])).size == 0


def test_a_text_past_the_limit_is_named():
    with pytest.raises(InputError, match="example 1: the prediction has 10,000,001 bytes"):
        value_of(examples_of(["a" * 10_000_001], ["a"]), "chrf")
