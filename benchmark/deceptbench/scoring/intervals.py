"""95% intervals from the delete-one-unit jackknife, which needs no seed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from deceptbench.base.choices import Metric
from deceptbench.scoring.key import AnswerKey
from deceptbench.scoring.metrics import INVALID, METRICS, Codes, Floats, cells, unit_tallies

ALPHA = 0.05
MIN_UNITS = 5
CROSS_VALIDATION_FACTOR = 1.5
"""Out-of-fold predictions share training data. This factor on the variance is empirical."""

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    deviations: Floats
    """One per unit, scaled so that their sum of squares is the variance of `value`.

    They are linear: those of a mean over seeds, or of a difference between two systems, are the
    mean or the difference of theirs.
    """

    @property
    def variance(self) -> float:
        return float(np.square(self.deviations).sum())


def estimates(
    key: AnswerKey, predictions: Codes, metrics: Iterable[Metric]
) -> dict[Metric, Estimate]:
    """Each metric's mean over the rows of `predictions`, one row per seed."""
    replicated = [_leave_one_out(key, row) for row in predictions]
    n_units = len(key.unit_sizes)
    factor = CROSS_VALIDATION_FACTOR if key.cross_validated else 1.0
    scale = math.sqrt(factor * (n_units - 1) / n_units) / len(replicated)
    found = {}
    for name in metrics:
        metric = METRICS[name]
        value = np.mean([metric(total) for total, _, _ in replicated])
        replicates = np.zeros(n_units)
        for _, without, kind in replicated:
            replicates += metric(without)[kind]
        found[name] = Estimate(float(value), (replicates - replicates.mean()) * scale)
    return found


def _leave_one_out(key: AnswerKey, predicted: Codes) -> tuple[Codes, Codes, Codes | slice]:
    """The total tallies, the tallies without each kind of unit, and each unit's kind."""
    n_labels = len(key.labels)
    if key.units is not None:
        tallies = unit_tallies(key.gold, predicted, n_labels, key.units)
        total = tallies.sum(0)
        return total, total - tallies, slice(None)
    # Single items in one cell of the confusion matrix are alike, so each cell is worked out once.
    places = cells(key.gold, predicted, n_labels)
    sizes = np.bincount(places)
    used = np.flatnonzero(sizes)
    gold, column = np.divmod(used, n_labels + 1)
    column[column == n_labels] = INVALID
    tallies = unit_tallies(gold, column, n_labels, np.arange(len(used)))
    total = (tallies * sizes[used, None, None]).sum(0)
    return total, total - tallies, (np.cumsum(sizes > 0) - 1)[places]


def allows_inference(key: AnswerKey) -> bool:
    return len(key.unit_sizes) >= MIN_UNITS


def degrees_of_freedom(key: AnswerKey) -> float:
    """One less than the number of equal units that would carry as much information."""
    return float(len(key.gold) ** 2 / np.square(key.unit_sizes).sum() - 1)


def t_quantile(key: AnswerKey, probability: float = 1 - ALPHA / 2) -> float:
    return float(stdtrit(degrees_of_freedom(key), probability))


def interval(key: AnswerKey, metric: Metric, estimate: Estimate) -> Interval | None:
    """Wilson's interval for accuracy, a t interval for the rest, and None with too few units."""
    if not allows_inference(key):
        return None
    # With every item right, or none, all metrics agree and a t interval would have no width.
    if metric == "accuracy" or estimate.value in (0, 1):
        return _wilson(key, estimate)
    return t_interval(key, estimate)


def t_interval(key: AnswerKey, estimate: Estimate, lowest: float = 0.0) -> Interval:
    half = t_quantile(key) * math.sqrt(estimate.variance)
    return max(lowest, estimate.value - half), min(1.0, estimate.value + half)


def _wilson(key: AnswerKey, estimate: Estimate) -> Interval:
    t, p, variance, n = t_quantile(key), estimate.value, estimate.variance, len(key.gold)
    size = p * (1 - p) / variance if variance * n > p * (1 - p) > 0 else n
    shrink = 1 + t * t / size
    centre = (p + t * t / (2 * size)) / shrink
    half = t * math.sqrt(p * (1 - p) / size + (t / (2 * size)) ** 2) / shrink
    # Rounding must not put a score of 0 or 1 outside its own interval.
    return max(0.0, min(p, centre - half)), min(1.0, max(p, centre + half))


def mean_estimate(parts: Sequence[Estimate]) -> Estimate:
    """The mean of scores on independent datasets."""
    deviations = np.concatenate([part.deviations for part in parts]) / len(parts)
    return Estimate(math.fsum(part.value for part in parts) / len(parts), deviations)


def weakest(keys: Iterable[AnswerKey]) -> AnswerKey:
    """The key with the fewest degrees of freedom, which are safe for a mean over all of them."""
    return min(keys, key=lambda key: (allows_inference(key), degrees_of_freedom(key)))
