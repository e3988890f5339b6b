import random
import re
import string
from collections import Counter

import numpy as np
import pytest

import textgauge as tg
from support.edited import edited_pairs, examples_of
from support.laws import check_laws, value_of
from textgauge.metrics.qa import matching

PIECES = [*"   .,-'_$“—½é́上1\t\x1f", "a", "An", "the ", " THE ", "Denver", "ΟΣ"]


def scores(prediction, answers, rule="unicode"):
    examples = examples_of("qa", [prediction], [answers])
    return tuple(value_of(examples, f"{m}(normalize={rule})") for m in ("exact_match", "token_f1"))


def squad_tokens(text):
    bare = text.lower().translate(dict.fromkeys(map(ord, string.punctuation)))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def squad_scores(prediction, answers):
    ours, golds = squad_tokens(prediction), [*filter(None, map(squad_tokens, answers))] or [[]]
    f1s = [
        2 * (Counter(ours) & Counter(gold)).total() / (len(ours) + len(gold)) if ours or gold else 1
        for gold in golds
    ]
    return ours in golds, max(f1s)


def generated(size):
    rng = random.Random(0)
    predictions, gold = edited_pairs(rng, PIECES, size, longest=9, joiner="")
    return predictions, [[text, rng.choice(gold)][: rng.randrange(3)] for text in gold]


def test_squad_follows_the_rule_of_its_script(monkeypatch):
    monkeypatch.setattr(matching, "QUESTIONS_PER_CHUNK", 700)
    predictions, answers = generated(3000)
    matches = matching.match(examples_of("qa", predictions, answers), "squad")
    expected = np.array(list(map(squad_scores, predictions, answers)))
    np.testing.assert_allclose(np.column_stack([matches.exact, matches.f1]), expected)


def test_the_rules_agree_on_plain_english():
    words = ["The", "a", "Denver", "Broncos,", "U.S.", "1990-95", "$1,000", "(NFL)", "COVID-19"]
    predictions, gold = edited_pairs(random.Random(0), words, 300, longest=5)
    examples = examples_of("qa", [f"x {p}" for p in predictions], [f"x {g}" for g in gold])
    assert value_of(examples, "token_f1") == value_of(examples, "token_f1(normalize=squad)") < 1


def test_chinese_is_scored_by_character():
    assert scores("上海市", "上海") == (0, pytest.approx(0.8))
    assert scores("𠮷野家", "𠮷田") == (0, pytest.approx(0.4))


@pytest.mark.parametrize(
    ("prediction", "answer"),
    [
        ("《红楼梦》", "红楼梦"),
        ("“Dune”", "Dune"),
        ("A", "A"),
        ("(a).", "A"),
        ("the Broncos", "Broncos."),
        ("3.5.", "3.5"),
        ("−4", "-4"),
        ("-$4", "-4"),
        ("1,000", "1000"),
        ("1990–1995", "1990-1995"),
        ("1990年-1995年", "1990年—1995年"),
        ("5%-8%", "5%—8%"),
        ("No.5", "No5"),
        ("维生素 A", "维生素A"),
        ("?", "?"),
    ],
)
def test_equal_answers(prediction, answer):
    assert scores(prediction, answer) == (1, 1)


@pytest.mark.parametrize(
    ("prediction", "answer"),
    [
        ("", "A"),
        ("the", "A"),
        ("", "%"),
        ("3.5", "35"),
        (".5", "5"),
        ("-4", "4"),
        ("-.5", ".5"),
        ("−4", "4"),
        ("气温-4度", "气温4度"),
        ("３．５", "３５"),
        ("维生素", "维生素A"),
    ],
)
def test_different_answers(prediction, answer):
    assert scores(prediction, answer)[0] == 0


@pytest.mark.parametrize("rule", ["unicode", "squad"])
def test_unanswerable_questions(rule):
    assert scores("", [], rule) == scores(" ", [], rule) == (1, 1)
    assert scores("Denver", [], rule) == scores("", ["Denver"], rule) == (0, 0)
    assert scores(None, [], rule) == (0, 0)


def test_each_score_takes_its_best_answer():
    assert scores("red boat", ["boat red", "red boat", "boat"]) == (1, 1)
    assert scores("red boat", ["goat", "boat red"]) == (0, 1)


def test_squad_names_the_answers_that_it_wrongly_accepts():
    run = tg.score(
        "qa",
        prediction=["A", "", "3.5", "-4", "1,000", "上海"],
        reference=["A", "A", "35", "4", "1000", "上海"],
        metrics=["exact_match(normalize=squad)", "token_f1(normalize=squad)"],
    )
    erased, chinese = run.to_dict()["notes"][-2:]
    assert run["exact_match(normalize=squad)"].value == 1
    assert erased.startswith("3 answers count as right only because")
    assert "'3.5' for '35'" in erased
    assert chinese.startswith("1 gold answer holds Chinese")


def test_details_part_answerable_from_unanswerable():
    run = tg.score(
        "qa", prediction=["red", "", "", "", "x"], reference=[["red boat"], ["x"], [], [], []]
    )
    assert run["token_f1"].details == pytest.approx(
        {
            "answerable": 1 / 3,
            "unanswerable": 2 / 3,
            "answerable_questions": 2,
            "unanswerable_questions": 3,
        }
    )


@pytest.mark.parametrize("name", ["exact_match", "token_f1"])
@pytest.mark.parametrize("rule", ["unicode", "squad"])
def test_laws(name, rule):
    check_laws(examples_of("qa", *generated(200)), f"{name}(normalize={rule})")
