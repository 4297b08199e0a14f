"""The categories of a dictionary as features."""

from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from deceptbench.base.errors import NotApplicableError
from deceptbench.features.dic import read_dic
from deceptbench.features.matching import Lexicon
from deceptbench.features.terms import primary

_OPEN = {path.stem: path for path in Path(__file__).with_name("lexicons").glob("*.dic")}


@cache
def open_lexicon(language: str) -> Lexicon | None:
    """Our own model-written categories, if the language has them."""
    path = _OPEN.get(primary(language))
    return read_dic(path) if path else None


def find_lexicon(language: str, dictionary: str | Path | None = None) -> Lexicon:
    """The user's dictionary, or else the open categories."""
    lexicon = read_dic(dictionary) if dictionary else open_lexicon(language)
    if lexicon is None:
        raise NotApplicableError(
            f"The open lexicon categories cover English and Russian, not {language!r}. Set the "
            "parameter `dictionary` to the path of a .dic file (LIWC's format) for that language."
        )
    return lexicon


class LexiconCategories(TransformerMixin, BaseEstimator):
    """One column per category: whether a text has a word of it or, unless `binary`, how many."""

    def __init__(
        self, language: str, dictionary: str | Path | None = None, binary: bool = True
    ) -> None:
        self.language = language
        self.dictionary = dictionary
        self.binary = binary

    def fit(self, texts: Sequence[str], y: object = None) -> Self:
        self.lexicon_ = find_lexicon(self.language, self.dictionary)
        return self

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        columns, counts, edges = array("i"), array("i"), [0]
        for text in texts:
            found = Counter(self.lexicon_.matches(text))
            columns.extend(found)
            counts.extend(found.values())
            edges.append(len(columns))
        values = np.ones(len(counts)) if self.binary else np.array(counts, dtype=np.float64)
        shape = (len(edges) - 1, len(self.lexicon_.categories))
        return sparse.csr_matrix((values, np.array(columns), edges), shape).sorted_indices()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(self.lexicon_.categories, dtype=object)
