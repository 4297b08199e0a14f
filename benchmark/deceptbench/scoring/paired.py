"""Which differences between systems are more than noise, and the ranks that follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from deceptbench.scoring.intervals import (
    ALPHA,
    Estimate,
    Interval,
    allows_inference,
    degrees_of_freedom,
    t_interval,
    t_quantile,
)
from deceptbench.scoring.key import AnswerKey
from deceptbench.scoring.metrics import Floats

POWER = 0.8

_DECIMALS = 12
"""Scores that agree this far differ only by the order of floating-point sums."""


@dataclass(frozen=True)
class Standing:
    rank: int
    """Equal scores share a rank, and the next is skipped: 1, 1, 3."""
    rank_interval: tuple[int, int] | None
    tied_with_leader: bool | None
    """True if no first-ranked system is significantly better. None with too few units."""


@dataclass(frozen=True)
class Difference:
    """One system's score minus another's. With too few units it has only its value."""

    value: float
    interval: Interval | None = None
    p_value: float | None = None
    detectable: float | None = None
    """The smallest true difference that the test finds with `POWER`, for a pair that varies as
    this one does. None if it does not vary."""


def differences(estimates: Sequence[Estimate]) -> Floats:
    """Row minus column."""
    values = np.array([estimate.value for estimate in estimates])
    return np.asarray(np.round(values[:, None] - values, _DECIMALS))


def p_values(key: AnswerKey, estimates: Sequence[Estimate]) -> Floats:
    """The two-sided paired t test of every pair, uncorrected."""
    deviations = np.stack([estimate.deviations for estimate in estimates])
    covariance = deviations @ deviations.T
    own = np.diagonal(covariance)
    variance = own[:, None] + own - 2 * covariance
    varies = variance > 1e-20 + 1e-12 * (own[:, None] + own)
    gap = np.abs(differences(estimates))
    t = gap / np.sqrt(np.where(varies, variance, 1))
    # Where every unit shows the same gap, t is undefined and the sign test's p stands in.
    p = np.where(varies, 2 * stdtr(degrees_of_freedom(key), -t), 2.0 ** (1 - deviations.shape[1]))
    return np.where(gap == 0, 1.0, np.maximum(p, np.finfo(float).tiny))


def difference(key: AnswerKey, first: Estimate, second: Estimate) -> Difference:
    gap = Estimate(float(differences([first, second])[0, 1]), first.deviations - second.deviations)
    if not allows_inference(key):
        return Difference(gap.value)
    error = round(math.sqrt(gap.variance), _DECIMALS)
    return Difference(
        gap.value,
        t_interval(key, gap, lowest=-1.0),
        float(p_values(key, [first, second])[0, 1]),
        (t_quantile(key) + t_quantile(key, POWER)) * error or None,
    )


def holm(p: Floats) -> Floats:
    """Holm's correction of a family of p-values."""
    order = np.argsort(p, kind="stable")
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def corrected_p_values(key: AnswerKey, estimates: Sequence[Estimate]) -> Floats | None:
    """`p_values` with Holm's correction over all pairs. None with too few units."""
    if not estimates or not allows_inference(key):
        return None
    p = p_values(key, estimates)
    above, below = np.triu_indices(len(p), 1)
    p[above, below] = p[below, above] = holm(p[above, below])
    return p


def p_values_against(key: AnswerKey, estimates: Sequence[Estimate], base: int) -> Floats | None:
    """Each against the one at `base`, with Holm's correction over these pairs alone."""
    if not allows_inference(key):
        return None
    p: Floats = p_values(key, estimates)[base]
    others = np.arange(len(p)) != base
    p[others] = holm(p[others])
    return p


def standings(estimates: Sequence[Estimate], corrected: Floats | None) -> list[Standing]:
    gaps = differences(estimates)
    ranks = 1 + (gaps < 0).sum(1)
    if corrected is None:
        return [Standing(int(rank), None, None) for rank in ranks]
    beaten_by = (corrected < ALPHA) & (gaps < 0)
    return [
        Standing(
            int(rank),
            (1 + int(beaten_by[k].sum()), len(ranks) - int(beaten_by[:, k].sum())),
            not beaten_by[k, ranks == 1].any(),
        )
        for k, rank in enumerate(ranks)
    ]
