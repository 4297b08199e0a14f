"""Each text's term counts, kept in memory so that folds and systems cut and count it once.

A ledger numbers terms in the order in which this process met them, test texts included. So those
numbers must never decide anything: `TermCounts` orders and chooses terms by their spelling.
"""

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from deceptbench.features.terms import Terms

MAX_BYTES = 500_000_000
# Roughly what Python spends on a short string, or a row's header, and its place in a dict.
_ENTRY_BYTES = 150
_PAIR = np.dtype([("term", np.int32), ("count", np.int32)])


class Ledger:
    """The counts of one kind of term in every text seen so far."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._numbers: defaultdict[str, int] = defaultdict()
        self._numbers.default_factory = self._numbers.__len__
        self._rows: dict[str, bytes] = {}
        self._row_bytes = 0
        self._lock = threading.RLock()

    @property
    def size(self) -> int:
        """An estimate of the memory held, in bytes."""
        return self._row_bytes + _ENTRY_BYTES * (len(self._numbers) + len(self._rows))

    def spellings(self) -> list[str]:
        """The term that each number stands for."""
        with self._lock:
            return list(self._numbers)

    def numbers(self, terms: Sequence[str]) -> NDArray[np.int32]:
        with self._lock:
            return np.fromiter(map(self._numbers.__getitem__, terms), np.int32, len(terms))

    def count(self, texts: Sequence[str]) -> csr_matrix:
        """A row for each text, and a column for each term numbered so far."""
        with self._lock:
            if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
                self._enter(new)
            rows = [self._rows[text] for text in texts]
            width = len(self._numbers)
        pairs = np.frombuffer(b"".join(rows), _PAIR)
        starts = np.cumsum([0, *map(len, rows)]) // _PAIR.itemsize
        parts = (pairs["count"].astype(np.float64), pairs["term"].copy(), starts)
        return csr_matrix(parts, shape=(len(rows), width))

    def _enter(self, texts: list[str]) -> None:
        found: list[int] = []
        starts = [0]
        for terms in self._terms(texts):
            found += map(self._numbers.__getitem__, terms)
            starts.append(len(found))
        parts = (np.ones(len(found), np.int32), np.array(found, np.int32), starts)
        counts = csr_matrix(parts, shape=(len(texts), len(self._numbers)))
        counts.sum_duplicates()
        pairs = np.column_stack([counts.indices, counts.data]).astype(np.int32)
        for text, (start, end) in zip(texts, pairwise(counts.indptr.tolist()), strict=True):
            self._rows[text] = pairs[start:end].tobytes()
        self._row_bytes += pairs.nbytes + sum(map(len, texts))


_ledgers: dict[Terms, Ledger] = {}
_lock = threading.Lock()


def ledger(terms: Terms) -> Ledger:
    """The process's ledger for `terms`. Past `MAX_BYTES` in all, the longest unused are dropped."""
    with _lock:
        if terms in _ledgers:
            _ledgers[terms] = _ledgers.pop(terms)
        while sum(kept.size for kept in _ledgers.values()) > MAX_BYTES:
            del _ledgers[next(iter(_ledgers))]
        if terms not in _ledgers:
            _ledgers[terms] = Ledger(terms)
        return _ledgers[terms]
