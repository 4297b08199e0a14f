"""Stylistic rates after Litvinova et al. (2017): how often a text does something, per 100 words."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from deceptbench.base.words import words
from deceptbench.features import rates_punctuation, rates_russian
from deceptbench.features.lexicon import open_lexicon
from deceptbench.features.terms import primary, stop_words

_EVERYWHERE = (
    "words_per_sentence",
    "long_words",
    "numbers",
    "punctuation",
    *rates_punctuation.KINDS,
)
_LONG_WORD = 7


class StylisticRates(TransformerMixin, BaseEstimator):
    """The language's `inventory`, then the commonest function words, each alone and all together.

    Only those words are learned from the training texts. A text without words is all zeros.
    """

    def __init__(self, language: str, function_words: int = 20) -> None:
        self.language = language
        self.function_words = function_words

    def fit(self, texts: Sequence[str], y: object = None) -> Self:
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Sequence[str], y: object = None) -> NDArray[np.float64]:
        profiles = self._profiles(texts)
        counts = Counter(chain.from_iterable(profile.function_words for profile in profiles))
        self.words_ = sorted(counts, key=lambda word: (-counts[word], word))[: self.function_words]
        return self._rates(profiles)

    def transform(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self._rates(self._profiles(texts))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        learned = [f"word:{word}" for word in self.words_]
        return np.array([*inventory(self.language), *learned, "commonest_words"], dtype=object)

    def _profiles(self, texts: Sequence[str]) -> list["_Profile"]:
        language = primary(self.language)
        return [_profile(text, language) for text in texts]

    def _rates(self, profiles: list["_Profile"]) -> NDArray[np.float64]:
        fixed = len(inventory(self.language))
        rates = np.zeros((len(profiles), fixed + len(self.words_) + 1))
        for row, profile in zip(rates, profiles, strict=True):
            counts = [profile.function_words.count(word) for word in self.words_]
            row[:fixed] = profile.rates
            row[fixed:] = [count * profile.per_word for count in (*counts, sum(counts))]
        return rates


@cache
def inventory(language: str) -> tuple[str, ...]:
    """The rates that a language has whatever the training texts."""
    tagged = rates_russian.CLASSES if primary(language) == "ru" else ()
    return tuple(dict.fromkeys([*_EVERYWHERE, *tagged, *_listed(primary(language)).values()]))


@dataclass(frozen=True, slots=True)
class _Profile:
    """All that is needed of one text, in any fold."""

    rates: NDArray[np.float64]
    function_words: tuple[str, ...]
    per_word: float  # what one occurrence adds to a rate


# A worker meets the same texts in every fold. Each takes about a kilobyte here.
@lru_cache(maxsize=2**18)
def _profile(text: str, language: str) -> _Profile:
    text = unicodedata.normalize("NFC", text)
    # Lower-casing Turkish İ leaves a combining dot that no word list has.
    tokens = words(text.replace("İ", "i").lower())
    per_word = 100 / len(tokens) if tokens else 0.0
    counts = _counts(text, tokens, language)
    rates = np.array([counts.get(name, 0) for name in inventory(language)]) * per_word
    rates[0] = len(tokens) / max(rates_punctuation.count_sentences(text), 1)
    function_words = map(sys.intern, _function_words(text, tokens, language))
    return _Profile(rates, tuple(function_words), per_word)


def _counts(text: str, tokens: list[str], language: str) -> Counter[str]:
    counts = Counter(rates_punctuation.marks(text))
    counts["punctuation"] = counts.total()
    counts["numbers"] = sum(map(str.isdecimal, tokens))
    long = (token for token in tokens if len(token) >= _LONG_WORD)
    # Digits and vowel marks are not letters.
    counts["long_words"] = sum(t.isalpha() or sum(map(str.isalpha, t)) >= _LONG_WORD for t in long)
    if lexicon := open_lexicon(language):
        counts.update(filter(None, map(_listed(language).get, lexicon.matches(text))))
    if language == "ru":
        counts.update(rates_russian.word_classes(text))
    return counts


@cache
def _listed(language: str) -> dict[int, str]:
    """The rates counted from the open lexicon, by the position of their category.

    Subject matter is left out, as in the paper, and so is what a tagger counts better.
    """
    lexicon = open_lexicon(language)
    tagged = rates_russian.CLASSES if language == "ru" else ()
    return {
        position: name
        for position, name in enumerate(lexicon.categories if lexicon else ())
        if not name.startswith("topic_") and name not in tagged
    }


def _function_words(text: str, tokens: list[str], language: str) -> list[str]:
    if language == "ru":
        return rates_russian.service_words(text)
    if listed := stop_words(language):
        return [token for token in tokens if token in listed]
    # Without a list, frequency alone decides: a language's commonest words are its function words.
    return [token for token in tokens if not token.isdecimal()]
