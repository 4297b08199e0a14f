"""Correlation-based feature selection (CFS) as a scikit-learn step."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from deceptbench.features.correlation import Correlations
from deceptbench.features.discretisation import Integers, discretise
from deceptbench.features.subset_search import PATIENCE, search

# Columns left uncut say nothing and are interchangeable, so the search only ever meets the first
# few. They must be there all the same: they take places in its queue and use up its patience.
_UNCUT_COLUMNS = 2 * PATIENCE**2


class CorrelationSelection(SelectorMixin, BaseEstimator):
    """Keep the columns that WEKA 3.6's `CfsSubsetEval` with `BestFirst -D 1 -N 5` keeps.

    `X` is sparse or dense, and binary, counts or real values. Where no column tells anything about
    the class, WEKA keeps the first, and so does this. A matrix without columns passes through.
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csc", ensure_min_features=0)
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        if X.shape[1]:
            classes = np.unique(y, return_inverse=True)[1]
            self.support_[_select(sparse.csc_array(X), classes)] = True
        return self

    def transform(self, X: Any) -> Any:
        if self.get_support().any():
            return super().transform(X)
        # SelectorMixin refuses a matrix without columns.
        return validate_data(self, X, accept_sparse="csr", ensure_min_features=0, reset=False)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def _select(matrix: sparse.csc_array, classes: Integers) -> Integers:
    bins = discretise(matrix, classes)
    uncut = np.diff(bins.edges) == 1
    columns = np.flatnonzero(~uncut | (np.cumsum(uncut) <= _UNCUT_COLUMNS))
    correlations = Correlations(bins.take(columns))
    return columns[search(correlations.with_classes(classes), correlations.with_column)]
