"""The screening of Litvinova et al. (2017): keep rates that are frequent, stable and normal.

The paper had 113 authors with one truthful and one deceptive text each. The rules for data of
another shape follow from the purpose of each stage, and are listed in docs/methods.md.
"""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

LEAST_FREQUENCY = 50
MOST_VARIATION = 50
SIGNIFICANCE = 0.05
PAPER_SAMPLE = 113
# One rate is no profile: every cosine with it is 1.
FEWEST_RATES = 2


@dataclass(frozen=True)
class Stage:
    """One stage's table, with a row for each rate that reached it."""

    rates: Indices  # columns of the input
    kept: Mask
    figures: Mapping[str, Reals] = field(default_factory=dict)
    waived: str | None = None  # why the stage removed nothing

    def table(self, names: Sequence[str] | NDArray[Any]) -> Any:
        """A pandas DataFrame, given the names of all input columns."""
        import pandas as pd

        index = pd.Index([names[rate] for rate in self.rates], name="rate")
        return pd.DataFrame({**self.figures, "kept": self.kept}, index=index)


class RateScreening(SelectorMixin, BaseEstimator):
    """Screens a dense matrix of rates. `groups` names each text's author.

    `stages_` holds a `Stage` for "frequency", "variation", "normality" and "student". The last only
    reports on the survivors. Frequencies, variation and differences are percentages.
    """

    def __init__(self, truthful: str = "truthful") -> None:
        self.truthful = truthful

    def fit(self, X: ArrayLike, y: ArrayLike, groups: Sequence[Hashable] | None = None) -> Self:
        matrix, labels = validate_data(self, X, y, dtype=np.float64)
        if groups is not None and len(groups) != len(labels):
            raise ValueError(f"There are {len(groups)} groups for {len(labels)} texts.")
        names = np.unique(labels).tolist()
        # Without a truthful class, each class takes that part, and a rate may pass under any.
        parts = [labels == name for name in ([self.truthful] if self.truthful in names else names)]

        frequency = _frequency(matrix, parts[0])
        variation = _variation(matrix, _survivors(frequency), parts, author_pairs(labels, groups))
        normality = _normality(matrix, _survivors(variation), parts)
        self.stages_ = {
            "frequency": frequency,
            "variation": variation,
            "normality": normality,
            "student": _student(matrix, _survivors(normality), parts[0]),
        }
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.stages_["student"].rates)


def author_pairs(labels: NDArray[Any], groups: Sequence[Hashable] | None) -> Indices:
    """The rows of groups of just two texts with different labels, if they are half of all rows.

    Fewer are accidents, such as a text that is there twice, and not the design of the corpus.
    """
    members = defaultdict(list)
    for row, group in enumerate(() if groups is None else groups):
        members[group].append(row)
    twos = (rows for rows in members.values() if len(rows) == 2)
    pairs = [(first, second) for first, second in twos if labels[first] != labels[second]]
    return np.array(pairs if 4 * len(pairs) >= len(labels) else [], dtype=np.intp).reshape(-1, 2)


def _frequency(matrix: Reals, truthful: Mask) -> Stage:
    present = 100.0 * (matrix != 0)
    truthful_mean, deceptive_mean = _mean(matrix[truthful]), _mean(matrix[~truthful])
    figures = {
        "frequency": _mean(present),
        "frequency_truthful": _mean(present[truthful]),
        "frequency_deceptive": _mean(present[~truthful]),
        "difference": 100 * _ratio(deceptive_mean - truthful_mean, truthful_mean),
    }
    return _decided(np.arange(matrix.shape[1]), figures["frequency"] >= LEAST_FREQUENCY, figures)


def _variation(matrix: Reals, rates: Indices, parts: list[Mask], pairs: Indices) -> Stage:
    if not len(pairs):
        return _waived(rates, {}, "the texts do not come in author pairs")
    matrix, pairs = matrix[:, rates], np.vstack([pairs, pairs[:, ::-1]])
    variations = []
    for truthful in parts:
        told, lied = pairs[truthful[pairs[:, 0]]].T
        # Where the truthful rate is zero the change is undefined, and the pair is left out.
        variations.append(100 * _mean(_ratio(np.abs(matrix[told] - matrix[lied]), matrix[told])))
    variation = np.fmin.reduce(variations)
    return _decided(rates, variation <= MOST_VARIATION, {"variation": variation})


def _normality(matrix: Reals, rates: Indices, parts: list[Mask]) -> Stage:
    tests = np.array([[_shapiro_wilk(matrix[part, rate]) for part in parts] for rate in rates])
    w, p = tests[np.arange(len(rates)), np.nan_to_num(tests[..., 1], nan=-1).argmax(axis=1)].T
    return _decided(rates, p >= SIGNIFICANCE, {"w": w, "p": p})


def _shapiro_wilk(values: Reals) -> tuple[float, float]:
    """W and p, on at most as many values as the paper had.

    No rate is exactly normal, so in a large enough sample the test rejects them all. Evenly spaced
    ranks keep the shape of the distribution and take away the extra power, without a random draw.
    """
    size = min(len(values), PAPER_SAMPLE)
    sample = np.sort(values)[(2 * np.arange(size) + 1) * len(values) // (2 * size)]
    if size < 3 or np.isclose(sample[0], sample[-1]):
        return np.nan, np.nan
    w, p = stats.shapiro(sample)
    return w, p


def _student(matrix: Reals, rates: Indices, truthful: Mask) -> Stage:
    told, lied = matrix[:, rates][truthful], matrix[:, rates][~truthful]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        # A constant rate or a class too small gives NaN, which is the right entry for the table.
        t, p = stats.ttest_ind(lied, told)
    figures = {"mean_deceptive": _mean(lied), "mean_truthful": _mean(told), "t": t, "p": p}
    return Stage(rates, np.ones(len(rates), dtype=bool), figures)


def _decided(rates: Indices, passed: Mask, figures: Mapping[str, Reals]) -> Stage:
    if passed.sum() < FEWEST_RATES:
        return _waived(rates, figures, f"fewer than {FEWEST_RATES} rates would be left")
    return Stage(rates, passed, figures)


def _waived(rates: Indices, figures: Mapping[str, Reals], reason: str) -> Stage:
    return Stage(rates, np.ones(len(rates), dtype=bool), figures, reason)


def _survivors(stage: Stage) -> Indices:
    return stage.rates[stage.kept]


def _ratio(numerator: Reals, denominator: Reals) -> Reals:
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _mean(rows: Reals) -> Reals:
    """Each column's mean over its defined values. Sorting keeps row order out of the rounding."""
    return _ratio(np.nansum(np.sort(rows, axis=0), axis=0), np.sum(~np.isnan(rows), axis=0))
