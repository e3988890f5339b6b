"""Inputs on which well-known scorers give a plausible wrong number, through the command line."""

import re
import unicodedata

import pytest

EARLY, SOUP = "the red boat left early", "we had soup for lunch"
BEIJING, SHANGHAI = "我们明天去北京开会", "我们明天去上海开会"
CAFE = "the café served crème brûlée"
PERFECT = {"bleu": 100, "chrf": 100, "ter": 0, "rouge1": 1}
MANY_WORDS = " ".join(f"w{n}" for n in range(1100))
EIGHT = "a b c d|a x y z|a b x y|q r s t|a b c x|a b c d e f g|a b q r s|a m n o p q r s t u v"

CASES = {
    "every line counts": (f"{EARLY}\nnobody saw it go away", [f"{EARLY}\n{SOUP}"], {"bleu": 50}),
    "Chinese needs no flag": (BEIJING, [BEIJING], PERFECT),
    "Chinese by character": (
        BEIJING,
        [SHANGHAI],
        {
            "bleu(tokenize=zh)": 51.33,
            "ter": 22.22,
            "rouge1(tokenize=char)": 7 / 9,
            "rouge2(tokenize=char)": 0.625,
            "rougeL(tokenize=char)": 7 / 9,
        },
    ),
    "a blank second reference is absent": (
        "the red boat left",
        ["the red boat left the bay before dawn came", ""],
        {"bleu": 28.65},
    ),
    "smoothing is stated": (
        "the red goat left early",
        [EARLY],
        {"bleu": 30.21, "bleu(smooth=none)": 0, "bleu(smooth=method4)": 17.14},
    ),
    "a short sentence": ("thank you", ["thank you"], {"bleu(effective_order=true)": 100}),
    "NFD is NFC": (unicodedata.normalize("NFD", CAFE), [CAFE], PERFECT),
    "a byte-order mark is no letter": (f"\ufeff{EARLY}\n{SOUP}", [f"{EARLY}\n{SOUP}"], PERFECT),
    **{
        f"{separator!r} ends no line": (
            f"the red boat{separator}left early\n{SOUP}",
            [f"{EARLY}\n{SOUP}"],
            PERFECT,
        )
        for separator in "\r\x85\u2028"
    },
    "Chinese is more than its digits": (
        "工厂关闭5天",
        ["利润增长5%"],
        {"rouge1(tokenize=words+char)": 2 / 11, "rouge1(tokenize=char)": 1 / 6},
    ),
    "ROUGE may keep letter case": (
        "E卡",
        ["e卡"],
        {"rouge1(tokenize=char)": 1, "rouge1(tokenize=char, lowercase=false)": 0.5},
    ),
    "an empty output is not left out": (f"{EARLY}\n", [f"{EARLY}\n{SOUP}"], {"rouge1": 0.5}),
    "a long text": (MANY_WORDS, [MANY_WORDS], {"rougeL": 1, "rougeLsum": 1}),
    "ROUGE is the plain mean": (
        EIGHT.replace("|", "\n"),
        ["\n".join(["a b c d"] * 8)],
        {"rouge1": 0.47563},
    ),
}


def score(cli, prediction, references, *metrics):
    files = {f"reference{n}.txt": f"{text}\n" for n, text in enumerate(references)}
    options = [*(f"--reference={name}" for name in files), *(f"--metric={m}" for m in metrics)]
    files["output.txt"] = f"{prediction}\n"
    return cli("score", "generation", "output.txt", *options, "--json", files=files)


@pytest.mark.parametrize(("prediction", "references", "expected"), CASES.values(), ids=CASES)
def test_the_score_is_right(cli, prediction, references, expected):
    scores = score(cli, prediction, references, *expected).json["scores"]
    values = {name: found["value"] for name, found in scores.items()}
    assert values == pytest.approx(expected, rel=3e-4)


def test_unequal_counts_are_both_named(cli):
    finished = score(cli, f"{EARLY}\n{SOUP}\n{SOUP}", [f"{EARLY}\n{SOUP}"], "bleu")
    assert finished.status == 2
    assert {"2", "3"} <= set(re.findall(r"\d+", finished.err))


def test_a_line_with_no_reference_is_named(cli):
    finished = score(cli, f"{EARLY}\n{SOUP}", [f"\n{SOUP}", f"\n{EARLY}"], "bleu")
    assert finished.status == 2
    assert "line 1" in finished.err
