import numpy as np
import pytest

from textgauge.inference.sequential import _STAKES, Detector, Evidence


def test_wealth_is_a_lower_bound_on_the_bets_and_a_close_one():
    differences = np.random.default_rng(0).uniform(-1, 1, 500)
    exact = np.log1p(_STAKES[:, None] * differences).sum(axis=1)
    bound = Evidence.of(differences).log_growth()
    assert (bound <= exact).all()
    assert bound[4:] == pytest.approx(exact[4:], abs=0.05)


def test_evidence_adds_up():
    first, second = np.array([1.0, -0.5, np.nan]), np.array([0.25, -1.0])
    both = Evidence.of(np.concatenate([first, second]))
    assert Evidence.of(first).plus(Evidence.of(second)) == both == (4, -0.25, 1.0625, 1.25)
    assert both.since(Evidence.of(first)) == Evidence.of(second)


def test_the_confidence_sequence_holds_under_constant_checking_where_a_z_test_fails():
    random, runs = np.random.default_rng(0), 200
    misses = z_misses = 0
    for _ in range(runs):
        # Skewed: a common small gain, a rare total loss, and a true mean of zero.
        draws = np.where(random.random((100, 30)) < 0.05, -0.95, 0.05)
        sums = [Evidence(*row) for row in np.cumsum([Evidence.of(row) for row in draws], axis=0)]
        misses += any(e.lower_bound(0.05) > 0 for e in sums)
        z_misses += any(e.total > 1.65 * np.sqrt(e.n * 0.0475) for e in sums)
    assert misses / runs <= 0.05 < 0.25 < z_misses / runs


def test_the_confidence_sequence_closes_in():
    differences = np.random.default_rng(0).choice([-1, 0, 1], 20_000, p=[0.03, 0.91, 0.06])
    assert 0.015 < Evidence.of(differences * 1.0).lower_bound(0.05) < 0.03


def test_a_detector_waits_on_average_as_long_as_it_promises():
    random, waits = np.random.default_rng(0), []
    for _ in range(200):
        detector, steps = Detector(), 0
        while not detector.reaches(30):
            detector = detector.after([Evidence.of(random.choice([-1.0, 0, 0, 0, 1], 20))])
            steps += 1
        waits.append(steps)
    assert 30 <= np.mean(waits) < 300


def test_steps_may_be_weighed_together_or_one_by_one():
    random = np.random.default_rng(0)
    steps = [Evidence.of(random.uniform(-1, 1, 9)) for _ in range(6)]
    singly = Detector()
    for step in steps:
        singly = singly.after([step], -0.03)
    assert np.allclose(singly.log_wealth, Detector().after(steps, -0.03).log_wealth)
