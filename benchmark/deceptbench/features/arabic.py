"""Arabic spelling normalisation, and splitting clitics off their words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

_VOWEL_MARKS_AND_TATWEEL = dict.fromkeys([*range(0x064B, 0x0660), 0x0670, 0x0640])
_ALEFS = str.maketrans("أإآٱ", "اااا")
_ENDINGS = str.maketrans("ىة", "يه")

# A hashtag or a mention is one unit, so it is matched first and left whole.
_WORD = re.compile(r"[#@]\w+|([\u0621-\u064A]+)")
_SHORTEST_STEM = 3
# Conjunction, preposition, article. After the preposition lam the article loses its alef.
_WITH_ARTICLE = re.compile(rf"([وف]?)(?:([بك]?)ال|(ل)ل)(.{{{_SHORTEST_STEM},}})")
_PROCLITICS = [(c, p) for c in ("", "و", "ف") for p in ("", "ب", "ك", "ل")]
_PRONOUNS = ("", "ه", "ها", "هما", "هم", "هن", "ك", "كما", "كم", "كن", "نا", "ي")


def normalise(text: str) -> str:
    """Without vowel marks or tatweel, and with one form each of alef, final ya and final ha."""
    return _plain(text).translate(_ENDINGS)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_VOWEL_MARKS_AND_TATWEEL | _ALEFS)


class CliticSplitter(TransformerMixin, BaseEstimator):
    """Texts to texts, with conjunctions, prepositions, the article and pronouns as words apart.

    The article, and what precedes it, always comes off. Other clitics look like the first and last
    letters of many stems, so they come off only where the training texts have the stem more often
    than the whole word.
    """

    def fit(self, texts: Sequence[str], y: object = None) -> Self:
        found = Counter(word for text in texts for word in _WORD.findall(_plain(text)) if word)
        self.stems_ = Counter[str]()
        for word, times in found.items():
            article = _WITH_ARTICLE.fullmatch(word)
            self.stems_[article[4] if article else word] += times
        return self

    def transform(self, texts: Sequence[str]) -> list[str]:
        split = cache(self._split)
        return [_WORD.sub(lambda m: split(m[1]) if m[1] else m[0], _plain(text)) for text in texts]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(["text"], dtype=object)

    def _split(self, word: str) -> str:
        if article := _WITH_ARTICLE.fullmatch(word):
            parts = (article[1], article[2] or article[3], "ال", article[4])
        else:
            parts = max(_readings(word), key=lambda reading: self.stems_[reading[2]])
        return " ".join(filter(None, parts))


def _readings(word: str) -> Iterator[tuple[str, str, str, str]]:
    """Each (conjunction, preposition, stem, pronoun) that spells `word`, the whole word first."""
    yield "", "", word, ""
    pronouns = [pronoun for pronoun in _PRONOUNS if word.endswith(pronoun)]
    for conjunction, preposition in _PROCLITICS:
        if not word.startswith(conjunction + preposition):
            continue
        for pronoun in pronouns:
            stem = word[len(conjunction + preposition) : len(word) - len(pronoun)]
            if len(stem) >= _SHORTEST_STEM:
                yield conjunction, preposition, stem, pronoun
                if pronoun and stem.endswith("ت"):  # A pronoun opens a final ta marbuta.
                    yield conjunction, preposition, stem[:-1] + "ة", pronoun
