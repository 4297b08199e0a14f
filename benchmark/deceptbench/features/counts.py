"""Term counts, presence or tf-idf, over a vocabulary taken from the training texts alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from deceptbench.features.ledger import Ledger, ledger
from deceptbench.features.terms import Pieces, Terms

Weighting = Literal["count", "binary", "tfidf"]

# Texts are worked on so many at a time, so that no temporary grows with the corpus.
_BLOCK = 2000


class TermCounts(TransformerMixin, BaseEstimator):
    """A column for each training term in alphabetical order, or for the `top` commonest.

    Of equally common terms the alphabetically first are kept. `tfidf` is scikit-learn's with
    `sublinear_tf=True`. With `within_words`, terms are taken from each space-padded word apart,
    as by its `char_wb` analyser.
    """

    def __init__(
        self,
        terms: Terms,
        weighting: Weighting = "count",
        top: int | None = None,
        within_words: bool = False,
    ) -> None:
        self.terms = terms
        self.weighting = weighting
        self.top = top
        self.within_words = within_words

    def fit(self, texts: Sequence[str], y: object = None) -> Self:
        book = ledger(self.terms)
        totals = np.zeros(0)
        spread = np.zeros(0, np.int64)
        for block in self._blocks(book, texts):
            width = block.shape[1]
            totals = _widened(totals, width) + np.bincount(block.indices, block.data, width)
            spread = _widened(spread, width) + np.bincount(block.indices, minlength=width)
        spellings = book.spellings()
        chosen = _choose(totals, spellings, self.top)
        # Classifiers refuse a matrix without columns, so texts without terms get one of zeros.
        self.vocabulary_ = [spellings[number] for number in chosen] or [""]
        self.idf_ = np.log((1 + len(texts)) / (1 + spread[chosen])) + 1 if chosen else np.ones(1)
        return self

    def transform(self, texts: Sequence[str]) -> csr_matrix:
        book = ledger(self.terms)
        numbers = book.numbers(self.vocabulary_)
        # The last place stands for every higher number, none of which is in the vocabulary.
        columns = np.full(numbers.max() + 2, -1, np.int32)
        columns[numbers] = np.arange(len(numbers))
        blocks = (_renumbered(b, columns, len(numbers)) for b in self._blocks(book, texts))
        return _stacked(map(self._weighted, blocks), len(numbers))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(self.vocabulary_, dtype=object)

    def _blocks(self, book: Ledger, texts: Sequence[str]) -> Iterator[csr_matrix]:
        texts = list(texts)
        for start in range(0, len(texts), _BLOCK):
            block = texts[start : start + _BLOCK]
            yield _count_by_piece(book, block) if self.within_words else book.count(block)

    def _weighted(self, counts: csr_matrix) -> csr_matrix:
        if self.weighting == "binary":
            counts.data[:] = 1
        elif self.weighting == "tfidf":
            counts.data = (np.log(counts.data) + 1) * self.idf_[counts.indices]
            inplace_csr_row_normalize_l2(counts)
        return counts


def _count_by_piece(book: Ledger, texts: Sequence[str]) -> csr_matrix:
    """(texts x words) @ (words x terms): a word is cut up once, however often it occurs."""
    piece_book = ledger(Pieces())
    pieces = piece_book.count(texts)
    used = np.unique(pieces.indices)
    spellings = piece_book.spellings()
    return pieces[:, used] @ book.count([spellings[number] for number in used.tolist()])


def _widened(values: NDArray[Any], width: int) -> NDArray[Any]:
    return np.concatenate([values, np.zeros(width - len(values), values.dtype)])


def _choose(totals: NDArray[np.number], spellings: list[str], top: int | None) -> list[int]:
    """The numbers of the terms to keep, in alphabetical order."""
    spelling = spellings.__getitem__
    if top is None or top >= np.count_nonzero(totals):
        return sorted(np.flatnonzero(totals).tolist(), key=spelling)
    cut = np.sort(totals)[-top]
    above = np.flatnonzero(totals > cut).tolist()
    tied = sorted(np.flatnonzero(totals == cut).tolist(), key=spelling)
    return sorted(above + tied[: top - len(above)], key=spelling)


def _renumbered(counts: csr_matrix, columns: NDArray[np.int32], width: int) -> csr_matrix:
    column = columns.take(counts.indices, mode="clip")
    kept = np.flatnonzero(column >= 0)
    parts = (counts.data[kept], column[kept], np.searchsorted(kept, counts.indptr))
    # The round trip sorts each row in linear time. Unsorted, sums would round differently
    # according to what the process had counted before.
    return csr_matrix(parts, shape=(counts.shape[0], width)).tocsc().tocsr()


def _stacked(blocks: Iterable[csr_matrix], width: int) -> csr_matrix:
    """Like `scipy.sparse.vstack`, but growing in place instead of holding the matrix twice."""
    data, indices, lengths = bytearray(), bytearray(), [0]
    for block in blocks:
        data += block.data.data
        indices += block.indices.astype(np.int32, copy=False).data
        lengths += np.diff(block.indptr).tolist()
    parts = (np.frombuffer(data), np.frombuffer(indices, np.int32), np.cumsum(lengths))
    return csr_matrix(parts, shape=(len(lengths) - 1, width))
