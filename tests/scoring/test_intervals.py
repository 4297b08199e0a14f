from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from boards import flipped, key_of
from deceptbench.scoring.intervals import (
    degrees_of_freedom,
    estimates,
    interval,
    mean_estimate,
    weakest,
)
from deceptbench.scoring.key import AnswerKey, number_units
from deceptbench.scoring.result import assess

ORACLES = {
    "accuracy": accuracy_score,
    "macro_f1": partial(f1_score, average="macro", labels=[0, 1, 2], zero_division=0),
    "weighted_f1": partial(f1_score, average="weighted", labels=[0, 1, 2], zero_division=0),
}


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("grouped", [False, True])
def test_the_variance_is_that_of_a_brute_force_jackknife(metric, grouped):
    rng = np.random.default_rng(0)
    gold, seeds = rng.integers(0, 3, 30), rng.integers(-1, 3, (2, 30))
    names = rng.integers(0, 8, 30) if grouped else np.arange(30)
    key = AnswerKey("toy", "toy/v1", ("a", "b", "c"), gold, number_units(names))
    without = [
        np.mean([ORACLES[metric](gold[names != unit], seed[names != unit]) for seed in seeds])
        for unit in np.unique(names)
    ]
    variance = (len(without) - 1) * np.var(without)
    assert estimates(key, seeds, [metric])[metric].variance == pytest.approx(variance)
    folds = replace(key, cross_validated=True)
    assert estimates(folds, seeds, [metric])[metric].variance == pytest.approx(1.5 * variance)


@pytest.mark.parametrize("wrong", [0, 1, 30, 100, 199, 200])
def test_accuracy_on_single_items_has_wilsons_interval_at_the_t_quantile(wrong):
    key = key_of(n=200)
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, 199)) - 1
    expected = stats.binomtest(200 - wrong, 200).proportion_ci(level, "wilson")
    found = assess(key, "s", flipped(key, wrong)).intervals["accuracy"]
    # The jackknife makes the effective size 199 where SciPy has 200.
    assert found == pytest.approx(tuple(expected), abs=3e-4)


def test_items_that_only_repeat_their_group_add_nothing():
    single, repeated = key_of(n=20), key_of(n=200, units=np.arange(200) // 10)
    narrow = assess(repeated, "s", flipped(repeated, 50)).intervals["accuracy"]
    assert narrow == pytest.approx(assess(single, "s", flipped(single, 5)).intervals["accuracy"])


def test_f1_has_a_t_interval():
    key = key_of(n=60, units=np.arange(60) // 3, metric="macro_f1")
    result = assess(key, "s", flipped(key, 20))
    expected = stats.t.interval(0.95, 19, result.macro_f1, np.sqrt(result.estimate.variance))
    assert result.intervals["macro_f1"] == pytest.approx(expected)


def test_a_perfect_f1_on_twenty_items_is_not_certain():
    key = key_of(n=20)
    low, high = assess(key, "s", key.gold).intervals["macro_f1"]
    assert (round(low, 2), high) == (0.82, 1)


def test_unequal_groups_have_fewer_degrees_of_freedom():
    key = key_of(n=10, units=np.array([0, 0, 0, 0, 0, 0, 1, 2, 3, 4]))
    assert degrees_of_freedom(key) == pytest.approx(100 / 40 - 1)
    assert weakest([key_of(n=6), key]) is key


def test_below_five_units_there_are_scores_per_unit_and_no_interval():
    key = key_of(n=40, units=np.arange(40) // 10)
    result = assess(key, "s", flipped(key, 15))
    assert set(result.intervals.values()) == {None}
    assert result.per_unit == (0, 0.5, 1, 1)


def test_the_variance_of_a_mean_over_datasets():
    keys = [key_of(n=50), key_of(n=80)]
    one, other = (assess(key, "s", flipped(key, 20)).estimate for key in keys)
    mean = mean_estimate([one, other])
    assert mean.value == pytest.approx((0.6 + 0.75) / 2)
    assert mean.variance == pytest.approx((0.6 * 0.4 / 49 + 0.75 * 0.25 / 79) / 4)


ITEM = st.tuples(st.integers(0, 1), st.integers(-1, 1), st.integers(0, 9))


@given(st.lists(ITEM, min_size=1, max_size=40), st.randoms())
def test_an_interval_holds_its_score_whatever_the_order_of_items(items, random):
    def intervals():
        gold, predicted, units = np.array(items).T
        key = AnswerKey("toy", "toy/v1", ("a", "b"), gold, number_units(units))
        found = estimates(key, predicted[None], ORACLES)
        return [(each.value, interval(key, metric, each)) for metric, each in found.items()]

    first = intervals()
    random.shuffle(items)
    for (score, ends), (_, again) in zip(first, intervals(), strict=True):
        assert ends is None or 0 <= ends[0] <= score <= ends[1] <= 1
        assert again == pytest.approx(ends, abs=1e-9)
