import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import textgauge as tg
from textgauge.inference import families, permutation

OLD = [0.10, 0.30, 0.50, 0.70, 0.90, 0.20]
NEW = [0.12, 0.33, 0.51, 0.72, 0.93, 0.21]


def means(old, new, **options):
    return tg.compare("ratings", old, new, **options)["mean"]


@pytest.mark.parametrize(
    ("both", "gains", "losses"), [(80, 10, 2), (5, 3, 3), (50_000, 60, 35), (0, 12, 0)]
)
def test_accuracy_gets_exact_mcnemar(both, gains, losses):
    old = ["y"] * (both + 1) + ["n"] * gains + ["y"] * losses
    new = ["y"] * (both + 1) + ["y"] * gains + ["n"] * losses
    found = tg.compare("classification", old, new, reference=["y"] * len(old), metrics="accuracy")
    expected = mcnemar([[both, losses], [gains, 0]], exact=True).pvalue
    assert found["accuracy"].p == pytest.approx(expected)
    assert found["accuracy"].low < found["accuracy"].value < found["accuracy"].high


def test_pairing_removes_the_items_difficulty():
    assert means(OLD, NEW).p == pytest.approx(2 / 64)
    assert means(OLD, NEW, test="t").p == pytest.approx(stats.ttest_rel(OLD, NEW).pvalue)


@pytest.mark.parametrize("test", ["permutation", "t", "bootstrap"])
def test_identical_systems_give_p_of_one(test):
    values = np.random.default_rng(0).random(200)
    found = means(values, values.copy(), test=test)
    assert (found.value, found.p, found.verdict) == (0, 1, "inconclusive")


def test_one_mended_sentence_proves_nothing():
    references = ["the red boat left early", "we had soup for lunch", "the shop opens at ten"]
    old = ["the red boat left early", "we had rice for lunch", "the shop opens at nine"]
    new = [old[0], references[1], old[2]]
    assert tg.compare("generation", old, new, reference=references, metrics="bleu")["bleu"].p == 1


def test_sampled_p_values_agree_with_scipys():
    random = np.random.default_rng(3)
    old = random.normal(size=80)
    new = old + random.normal(0.2, 1, 80)
    expected = stats.permutation_test(
        (new, old), lambda a, b: np.mean(a - b), permutation_type="samples", rng=0
    ).pvalue
    assert 0.01 < expected < 0.5
    assert means(old, new).p == pytest.approx(expected, abs=0.02)
    assert means(old, new, test="bootstrap").p == pytest.approx(expected, abs=0.03)


def test_bleu_agrees_with_sacrebleus_randomisation():
    random = np.random.default_rng(2)
    words = random.integers(300, size=(200, 15))

    def system(wrong):
        said = np.where(random.random(words.shape) < wrong, 999, words)
        return [" ".join(map(str, row)) for row in said]

    references, old, new = system(0), system(0.3), system(0.28)
    test = PairedTest(
        [("old", old), ("new", new)], {"BLEU": sacrebleu.BLEU(references=[references])}, None, "ar"
    )
    expected = test()[1]["BLEU"][1].p_value
    assert 0.01 < expected < 0.9
    found = tg.compare("generation", old, new, reference=references, metrics="bleu")["bleu"]
    assert found.p == pytest.approx(expected, abs=0.03)


def test_unpaired_arms_get_welchs_test():
    random = np.random.default_rng(0)
    old, new = random.normal(0, 1, 300), random.normal(0.5, 3, 60)
    expected = stats.ttest_ind(new, old, equal_var=False)
    found = means(old, new, unpaired=True)
    assert found.p == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), rel=1e-4)


def test_rescaled_scores_have_the_same_auc():
    random = np.random.default_rng(0)
    gold = random.integers(2, size=300)
    scores = 1 / (1 + np.exp(-gold - random.normal(size=300)))
    found = tg.compare("classification", scores, scores**4, reference=gold, metrics="roc_auc")
    assert found["roc_auc"].value == pytest.approx(0)
    assert found["roc_auc"].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("correct", "method"), [(families.holm, "holm"), (families.benjamini_hochberg, "fdr_bh")]
)
def test_corrections_equal_statsmodels_and_skip_what_was_not_tested(correct, method):
    p_values = np.random.default_rng(0).random(30) ** 3
    adjusted = correct([np.nan, *p_values])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method=method)[1])


def test_the_sample_ratio_is_a_binomial_test():
    assert families.sample_ratio(520, 480, 0.5) == pytest.approx(stats.binomtest(480, 1000).pvalue)


def test_a_small_arm_that_happens_to_have_few_clicks_is_no_loser():
    control, treatment = np.arange(3000) < 120, np.arange(100) < 1
    assert stats.ttest_ind(control * 1, treatment * 1, equal_var=False).pvalue < 0.01
    assert means(control, treatment, unpaired=True).verdict == "inconclusive"


def test_small_arms_get_a_test_but_none_past_what_their_size_allows():
    expected = stats.ttest_ind(OLD, NEW, equal_var=False).pvalue
    assert means(OLD, NEW, unpaired=True).p == pytest.approx(expected)
    assert means([2, 2.1], [5, 5.1], unpaired=True).p == pytest.approx(2 / 6)
    assert means([3] * 50, [4] * 50, unpaired=True).verdict == "better"


def test_a_handful_of_units_is_not_bootstrapped():
    found = means(OLD[:2], NEW[:2], test="bootstrap")
    assert (found.test, found.p) == ("permutation", pytest.approx(0.5))


def test_a_baseline_of_zeros_and_ones_does_not_bound_the_difference():
    found = means([0, 1] * 20, [3, 5, 4, 4] * 10)
    assert 3 < found.low < found.value < found.high


def test_the_first_order_test_of_many_labels_agrees_with_the_full_one(monkeypatch):
    random = np.random.default_rng(0)
    gold = random.integers(400, size=4000)
    systems = [np.where(random.random(4000) < right, gold, gold[::-1]) for right in (0.8, 0.81)]

    def p_value():
        given = {"reference": gold, "metrics": "macro_f1"}
        return tg.compare("classification", *systems, **given)["macro_f1"].p

    quick = p_value()
    monkeypatch.setattr(permutation, "_WIDEST_REDUCED", 10**6)
    assert 0.005 < quick < 0.9
    assert quick == pytest.approx(p_value(), abs=0.03)


def test_what_a_sample_detects_of_a_threshold_follows_its_interval():
    random = np.random.default_rng(0)
    gold = random.integers(2, size=1000)
    scores = 1 / (1 + np.exp(-gold - random.normal(size=(2, 1000))))
    name = "threshold(recall=0.9)"
    found = tg.compare("classification", *scores, reference=gold, metrics=name)[name]
    assert found.detectable == pytest.approx(2.8 / 3.92 * (found.high - found.low), rel=0.25)
