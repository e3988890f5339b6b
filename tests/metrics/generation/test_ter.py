import itertools
import random

import pytest
from sacrebleu.metrics import TER
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

import textgauge as tg
from support.edited import edited, edited_pairs, examples_of
from support.laws import check_laws, value_of

WORDS = ["the", "The", "red", "boat", "left", "early", "straße", "лодка", "İki", "ΟΔΟΣ", "a."]
PIECES = [
    *"ab  .,-'1?(/中文かな。，（㈱\n\t\xa0",
    *["'s", "'S", "&amp;", "&QUOT;", "lt;", "3.5", "\n-"],
]
FLAGS = ["normalized", "no_punct", "asian_support", "case_sensitive"]


def assert_each_equal(predictions, references, spelling="ter", **options):
    run = tg.score("generation", prediction=predictions, reference=references, metrics=[spelling])
    standard = TER(**options)
    scores = [standard.sentence_score(p, r) for p, r in zip(predictions, references, strict=True)]
    edits, length = sum(s.num_edits for s in scores), sum(s.ref_length for s in scores)
    assert run[spelling].value == pytest.approx(100 * edits / length, abs=1e-9)


@pytest.mark.parametrize(("kinds", "longest", "size"), [(3, 12, 150), (11, 25, 100), (4, 70, 2)])
def test_equals_sacrebleu(kinds, longest, size):
    rng = random.Random(longest)
    predictions, gold = edited_pairs(rng, WORDS[:kinds], size, longest)
    others = [" ".join(["x", *edited(rng, text.split(), WORDS, 2)]) for text in gold]
    references = [[*pair][: rng.randint(1, 2)] for pair in zip(gold, others, strict=True)]
    assert_each_equal(predictions, references)


@pytest.mark.parametrize(("predicted", "gold"), [(1, 130), (2, 250), (130, 1), (30, 90), (90, 30)])
def test_equals_sacrebleu_where_the_band_matters(predicted, gold):
    rng = random.Random(gold)
    words = [f"w{rng.randrange(200)}" for _ in range(250)]
    assert_each_equal([" ".join(words[-predicted:])], [[" ".join(words[-gold:])]])
    assert_each_equal([" ".join(words[:predicted])], [[" ".join(words[:gold])]])


def test_gives_up_after_as_many_trials_as_sacrebleu():
    rng = random.Random(0)
    prediction, reference = (" ".join(rng.choices("ab", k=36)) for _ in range(2))
    assert_each_equal([prediction], [[reference]])


@pytest.mark.parametrize("values", list(itertools.product([False, True], repeat=4)))
def test_options_equal_sacrebleu(values):
    options = dict(zip(FLAGS, values, strict=True))
    predictions, gold = edited_pairs(random.Random(0), PIECES, 80, joiner="")
    spelling = f"ter(tokenize=none,{','.join(f'{k}={v}' for k, v in options.items())})"
    assert_each_equal(predictions, [[f"{text} a"] for text in gold], spelling, **options)


def test_chinese_is_split_with_no_flag():
    examples = examples_of("generation", ["我们明天去北京开会"], ["我们明天去上海开会"])
    for spelling in ["ter", "ter(asian_support=true)", "ter(normalized=true,asian_support=true)"]:
        assert value_of(examples, spelling) == pytest.approx(200 / 9)


def test_chinese_equals_sacrebleu_on_its_own_tokens():
    predictions, gold = edited_pairs(random.Random(0), [*"我们明天去，5", "AI"], 60, joiner="")
    split = TokenizerZh()
    expected = TER().corpus_score([*map(split, predictions)], [[*map(split, gold)]]).score
    assert value_of(examples_of("generation", predictions, gold), "ter") == pytest.approx(expected)


def test_tercom_alone_splits_when_both_flags_ask_for_it():
    spelling = "ter(normalized=true,asian_support=true)"
    assert_each_equal(
        ["他说“OK”了"], [["他说“好”了"]], spelling, normalized=True, asian_support=True
    )


def test_a_blank_second_reference_is_absent():
    references = [["the red boat left early", ""]]
    run = tg.score(
        "generation", prediction=["the red boat left"], reference=references, metrics=["ter"]
    )
    assert run["ter"].value == 20


def test_a_missing_prediction_loses_every_word_and_insertions_pass_100():
    assert value_of(examples_of("generation", [None, "a"], ["a b c", "a"]), "ter") == 75
    assert value_of(examples_of("generation", ["b c d"], ["a"]), "ter") == 300


def test_one_move_in_a_very_long_text():
    words = [f"w{number}" for number in range(50_000)]
    moved = [*words[:100], *words[105:130], *words[100:105], *words[130:]]
    examples = examples_of("generation", [" ".join(moved)], [" ".join(words)])
    assert value_of(examples, "ter") == pytest.approx(100 / len(words))


def test_laws():
    check_laws(examples_of("generation", *edited_pairs(random.Random(0), WORDS, 60)), "ter")
