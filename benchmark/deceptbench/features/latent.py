"""A latent semantic space (LSI): gensim's truncated SVD of tf-idf."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from deceptbench.base import memo
from deceptbench.features.counts import TermCounts
from deceptbench.features.terms import Terms
from deceptbench.features.topics import WORDS_IN_A_NAME, matrix_digest


class LatentSpace(TransformerMixin, BaseEstimator):
    """Each text's coordinates on `k` axes, or on as many as the training texts span."""

    def __init__(self, terms: Terms, k: int = 300, seed: int = 0) -> None:
        self.terms = terms
        self.k = k
        self.seed = seed

    def fit(self, texts: Sequence[str], y: object = None) -> Self:
        self.counts_ = TermCounts(self.terms, "tfidf")
        weights = self.counts_.fit_transform(texts)

        def train() -> memo.Arrays:
            from gensim.matutils import Sparse2Corpus
            from gensim.models import LsiModel

            if not weights.nnz:
                return {"axes": np.zeros((weights.shape[1], 1), np.float32)}
            model = LsiModel(
                # Given the matrix itself, gensim would ignore the seed.
                Sparse2Corpus(weights, documents_columns=False),
                num_topics=min(self.k, *weights.shape),
                id2word={column: str(column) for column in range(weights.shape[1])},
                random_seed=self.seed,
            )
            return {"axes": np.ascontiguousarray(model.projection.u, np.float32)}

        code = memo.source(sys.modules[__name__])
        key = (code, version("gensim"), self.k, self.seed, matrix_digest(weights))
        self.axes_ = memo.arrays("latent-space", key, train)["axes"]
        return self

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return np.asarray(self.counts_.transform(texts) @ self.axes_)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        heaviest = np.argsort(-np.abs(self.axes_.T), axis=1, kind="stable")[:, :WORDS_IN_A_NAME]
        tops = (", ".join(words) for words in self.counts_.get_feature_names_out()[heaviest])
        return np.array([f"axis {axis}: {top}" for axis, top in enumerate(tops)], dtype=object)
