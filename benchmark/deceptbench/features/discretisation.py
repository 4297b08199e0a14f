"""Supervised discretisation by minimum description length (Fayyad and Irani 1993).

A column is cut where that leaves the classes purest, and each side again, for as long as a cut
saves more bits than it takes to describe. As in WEKA's CFS, naming a cut costs the logarithm of the
number of possible cuts, not of the number of rows. All columns are cut together, level by level.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

Integers = NDArray[np.intp]
Reals = NDArray[np.float64]

# Columns are cut in blocks of about this many (value, class) cells, which bounds memory.
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Bins:
    """Which bin of each column every row falls in.

    Column j owns the bins `edges[j]:edges[j + 1]`, in order of value. Its bin `implicit[j]`, which
    holds the zeros if there are any, is left empty in `members`, so sparse data stays sparse.
    """

    members: sparse.csc_array  # rows x bins
    edges: Integers
    implicit: Integers

    def take(self, columns: Integers) -> "Bins":
        starts, widths = self.edges[columns], np.diff(self.edges)[columns]
        edges = _edges(widths)
        implicit = self.implicit[columns] - starts + edges[:-1]
        return Bins(self.members[:, _ranges(starts, widths)], edges, implicit)


def discretise(matrix: sparse.csc_array, classes: Integers) -> Bins:
    """Cut every column of `matrix`. `classes` numbers each row's class from 0."""
    cells = (matrix.indptr[1:] + np.arange(matrix.shape[1])) * (classes.max() + 1)
    bounds = [0, *(np.flatnonzero(np.diff(cells // _BLOCK_CELLS)) + 1), matrix.shape[1]]
    blocks = [_discretise_block(matrix[:, start:stop], classes) for start, stop in pairwise(bounds)]
    edges = _edges(np.concatenate([np.diff(block.edges) for block in blocks]))
    implicit = np.concatenate([block.implicit - block.edges[:-1] for block in blocks]) + edges[:-1]
    return Bins(sparse.hstack([block.members for block in blocks], format="csc"), edges, implicit)


def n_log_n(largest: int) -> Reals:
    """A table of n ln n for counts up to `largest`."""
    counts = np.arange(largest + 1, dtype=np.float64)
    # NumPy's own logarithm differs in the last bit between processors, and ties hang on that bit.
    table: Reals = xlogy(counts, counts)
    return table


@dataclass(frozen=True)
class _Runs:
    """Each column's distinct values in order, zero included, laid end to end."""

    values: Reals
    counts: Integers  # runs x classes
    edges: Integers  # column j owns the runs edges[j]:edges[j + 1]
    of_entry: Integers  # the run of each stored entry
    implicit: Integers  # each column's run of zeros, or else its first run


def _discretise_block(block: sparse.csc_array, classes: Integers) -> Bins:
    block = block.astype(np.float64)
    block.sum_duplicates()
    block.eliminate_zeros()
    runs = _runs(block, classes)
    cuts = _cuts(runs, n_log_n(len(classes)))
    # A cut lies halfway between two values and keeps what equals it on its left. Between
    # neighbouring floating-point numbers, halfway can round to the upper one.
    cuts += (runs.values[cuts - 1] + runs.values[cuts]) / 2 == runs.values[cuts]

    opens_bin = np.zeros(len(runs.values) + 1, dtype=bool)
    opens_bin[runs.edges] = opens_bin[cuts] = True
    bin_of_run = np.cumsum(opens_bin) - 1
    edges, implicit = bin_of_run[runs.edges], bin_of_run[runs.implicit]
    bin_of_entry = bin_of_run[runs.of_entry]
    kept = bin_of_entry != np.repeat(implicit, np.diff(block.indptr))
    members = sparse.csc_array(
        (
            np.ones(kept.sum(), dtype=np.int32),
            (block.indices[kept].astype(np.int32), bin_of_entry[kept].astype(np.int32)),
        ),
        shape=(block.shape[0], edges[-1]),
    )
    return Bins(members, edges, implicit)


def _runs(block: sparse.csc_array, classes: Integers) -> _Runs:
    n_rows, n_columns = block.shape
    stored = np.diff(block.indptr)
    with_zeros = np.flatnonzero(stored < n_rows)
    # One extra entry stands for all of a column's zeros.
    columns = np.concatenate([np.repeat(np.arange(n_columns), stored), with_zeros])
    values = np.concatenate([block.data, np.zeros(len(with_zeros))])
    order = np.lexsort((values, columns))
    columns, values = columns[order], values[order]
    opens_run = np.r_[True, (columns[1:] != columns[:-1]) | (values[1:] != values[:-1])]
    run = np.empty(len(order), dtype=np.intp)
    run[order] = np.cumsum(opens_run) - 1
    of_entry, zero_runs = run[: block.nnz], run[block.nnz :]
    edges = np.searchsorted(columns[opens_run], np.arange(n_columns + 1))

    totals = np.bincount(classes)
    cells = of_entry * len(totals) + classes[block.indices]
    counts = np.bincount(cells, minlength=edges[-1] * len(totals)).reshape(-1, len(totals))
    counts[zero_runs] = totals - np.add.reduceat(counts, edges[:-1])[with_zeros]
    implicit = edges[:-1].copy()
    implicit[with_zeros] = zero_runs
    return _Runs(values[opens_run], counts, edges, of_entry, implicit)


def _cuts(runs: _Runs, table: Reals) -> Integers:
    """The runs before which a cut is accepted."""
    before = np.vstack([np.zeros_like(runs.counts[:1]), np.cumsum(runs.counts, axis=0)])
    starts, stops = runs.edges[:-1], runs.edges[1:]
    accepted = [np.empty(0, dtype=np.intp)]
    while (divisible := stops - starts > 1).any():
        starts, stops = starts[divisible], stops[divisible]
        choices = stops - starts - 1
        candidates = _ranges(starts + 1, choices)
        left = before[candidates] - np.repeat(before[starts], choices, axis=0)
        right = np.repeat(before[stops], choices, axis=0) - before[candidates]
        best = _first_minima(_entropy(table, left, right), choices)
        pays = _pays(table, left[best], right[best], choices)
        cuts = candidates[best][pays]
        accepted.append(cuts)
        starts, stops = np.r_[starts[pays], cuts], np.r_[cuts, stops[pays]]
    return np.concatenate(accepted)


def _entropy(table: Reals, *sides: Integers) -> Reals:
    """Bits per row needed for the class, given the side. Each side is cuts x classes."""
    nats = np.zeros(len(sides[0]))
    rows = np.zeros(len(sides[0]))
    # Term by term, in the order WEKA adds them: rounding decides between mirror-image cuts.
    for side in sides:
        for counts in side.T:
            nats += table[counts]
        size = side.sum(axis=1)
        nats -= table[size]
        rows += size
    entropy: Reals = -nats / (rows * np.log(2))
    return entropy


def _pays(table: Reals, left: Integers, right: Integers, choices: Integers) -> NDArray[np.bool_]:
    """Whether each cut saves more bits than describing it takes."""

    def code_book(counts: Integers) -> Reals:
        bits: Reals = np.count_nonzero(counts, axis=1) * _entropy(table, counts)
        return bits

    whole = left + right
    gain = _entropy(table, whole) - _entropy(table, left, right)
    n_classes = np.count_nonzero(whole, axis=1)
    class_bits = n_classes * np.log2(3) + np.log2(1 - 2 * 3.0**-n_classes)  # log2(3^k - 2)
    cost = np.log2(choices) + class_bits - code_book(whole) + code_book(left) + code_book(right)
    pays: NDArray[np.bool_] = (n_classes > 1) & (gain > 0) & (gain > cost / whole.sum(axis=1))
    return pays


def _first_minima(values: Reals, lengths: Integers) -> Integers:
    """Where each consecutive stretch of `values` first reaches its minimum."""
    starts = _edges(lengths)[:-1]
    minima = np.flatnonzero(values == np.repeat(np.minimum.reduceat(values, starts), lengths))
    return minima[np.searchsorted(minima, starts)]


def _edges(lengths: Integers) -> Integers:
    return np.concatenate([np.zeros(1, dtype=np.intp), np.cumsum(lengths)])


def _ranges(starts: Integers, lengths: Integers) -> Integers:
    """`arange(start, start + length)` for each pair, joined."""
    edges = _edges(lengths)
    joined: Integers = np.repeat(starts - edges[:-1], lengths) + np.arange(edges[-1])
    return joined
