from math import sqrt

import pytest
import simulations

RUNS = 300
# Three standard errors of a rate of 5% or 95%.
SLACK = 3 * sqrt(0.05 * 0.95 / RUNS)


@pytest.mark.parametrize("scenario", simulations.COVERAGE)
def test_intervals_hold_the_truth_as_often_as_they_claim(scenario):
    found = simulations.coverage(*simulations.COVERAGE[scenario], RUNS, population=60_000)
    assert found == pytest.approx(0.95, abs=SLACK)


def test_the_bootstrap_holds_it_too():
    found = simulations.coverage(simulations.bleu, 200, RUNS, 60_000, interval="bootstrap")
    assert found == pytest.approx(0.95, abs=SLACK)


def test_ignoring_the_unit_would_not():
    assert simulations.coverage(simulations.clustered_accuracy, 600, RUNS, unit=None) < 0.8


@pytest.mark.parametrize("scenario", simulations.FALSE_ALARMS)
def test_false_alarms_stay_within_alpha(scenario):
    assert simulations.rate(simulations.FALSE_ALARMS[scenario], RUNS) <= 0.05 + SLACK


@pytest.mark.parametrize("scenario", simulations.POWER)
def test_a_planted_regression_is_found(scenario):
    assert simulations.rate(simulations.POWER[scenario], 20) >= 0.9
