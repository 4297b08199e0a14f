"""Thirty equally good, correlated systems, on test sets drawn again and again."""

import numpy as np
import pytest
from scipy.stats import norm

from boards import key_of
from deceptbench.scoring.intervals import ALPHA, estimates, interval
from deceptbench.scoring.paired import corrected_p_values

SYSTEMS, BOARDS, SKILL = 30, 1000, 0.8


def draw(rng, key):
    """Groups and items are hard for all systems, and each system has groups that suit it."""
    groups, items = len(key.unit_sizes), len(key.gold)
    ease = (
        np.sqrt(0.1) * rng.normal(size=groups)[key.units]
        + np.sqrt(0.4) * rng.normal(size=items)
        + np.sqrt(0.05) * rng.normal(size=(SYSTEMS, groups))[:, key.units]
        + np.sqrt(0.45) * rng.normal(size=(SYSTEMS, items))
    )
    return np.where(ease < norm.ppf(SKILL), key.gold, 1 - key.gold)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(("groups", "size"), [(20, 40), (100, 2)])
def test_intervals_cover_95_percent_and_at_most_5_percent_of_boards_find_a_false_difference(
    groups, size, metric
):
    key = key_of(n=groups * size, units=np.arange(groups * size) // size)
    rng = np.random.default_rng(0)
    covered, mistaken = [], []
    for _ in range(BOARDS):
        found = [estimates(key, row[None], [metric])[metric] for row in draw(rng, key)]
        ends = [interval(key, metric, estimate) for estimate in found]
        # With balanced labels and even errors, the true macro F1 is the true accuracy.
        covered += [low <= SKILL <= high for low, high in ends]
        mistaken.append((corrected_p_values(key, found) < ALPHA).any())
    print(f"coverage {np.mean(covered):.1%}, family-wise error {np.mean(mistaken):.1%}")
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)
    assert np.mean(mistaken) <= ALPHA
