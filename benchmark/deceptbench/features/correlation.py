"""Symmetrical uncertainty between discretised columns, one column against all at a time."""

import numpy as np
from scipy import sparse

from deceptbench.features.discretisation import Bins, Integers, Reals, n_log_n

# WEKA takes anything smaller for zero.
_NEGLIGIBLE = 1e-6


class Correlations:
    """2 I(X; Y) / (H(X) + H(Y)), from sparse co-occurrence counts. No matrix of pairs is kept."""

    def __init__(self, bins: Bins) -> None:
        self._bins = bins
        self._by_row = bins.members.tocsr()
        self._n_rows = bins.members.shape[0]
        self._n_log_n = n_log_n(self._n_rows)
        self._sizes = np.diff(bins.members.indptr).astype(np.intp)
        self._sizes[bins.implicit] = self._n_rows - self._per_column(self._sizes)
        self._entropies = self._n_log_n[-1] - self._per_column(self._n_log_n[self._sizes])

    def with_classes(self, classes: Integers) -> Reals:
        """Every column's correlation with the class."""
        others = [np.flatnonzero(classes == number) for number in range(1, classes.max() + 1)]
        return self._uncertainty(others)

    def with_column(self, column: int) -> Reals:
        """Every column's correlation with one of them."""
        members, (start, stop) = self._bins.members, self._bins.edges[column : column + 2]
        parts = [members.indices[slice(*members.indptr[b : b + 2])] for b in range(start, stop)]
        correlations = self._uncertainty([rows for rows in parts if len(rows)])
        # WEKA counts two unrelated features as fully redundant. Its selections depend on that.
        correlations[correlations == 0] = 1
        return correlations

    def _uncertainty(self, parts: list[Integers]) -> Reals:
        """Against the variable with one value on each part's rows and a last one on the rest."""
        rest, rest_size = self._sizes, self._n_rows
        own, cells = 0.0, np.zeros(len(self._sizes))
        for rows in parts:
            counts = self._counts(rows)
            own += self._n_log_n[len(rows)]
            cells += self._n_log_n[counts]
            rest, rest_size = rest - counts, rest_size - len(rows)
        own = self._n_log_n[-1] - own - self._n_log_n[rest_size]
        joint = self._n_log_n[-1] - self._per_column(cells + self._n_log_n[rest])

        both = self._entropies + own
        varies = (self._entropies >= _NEGLIGIBLE) & (own >= _NEGLIGIBLE)
        uncertainty = np.divide(2 * (both - joint), both, out=np.zeros_like(both), where=varies)
        uncertainty[uncertainty < _NEGLIGIBLE] = 0
        # WEKA stores correlations in single precision, which makes near ties into exact ones.
        return np.asarray(uncertainty.astype(np.float32), dtype=np.float64)

    def _counts(self, rows: Integers) -> Integers:
        """How many of `rows` fall in each bin."""
        chosen: sparse.csr_array = self._by_row[rows]
        counts = np.bincount(chosen.indices, minlength=len(self._sizes))
        counts[self._bins.implicit] = len(rows) - self._per_column(counts)
        return counts

    def _per_column(self, per_bin: Integers | Reals) -> Reals:
        sums: Reals = np.add.reduceat(per_bin, self._bins.edges[:-1])
        return sums
