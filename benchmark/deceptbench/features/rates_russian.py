"""Russian parts of speech, from each word's likeliest reading in pymorphy3."""

from functools import cache, lru_cache
from typing import Any

import regex

# Each class, with the OpenCorpora grammemes of which a word must have one.
CLASSES = {
    "verbs": {"VERB", "INFN", "GRND"},
    "adverbs": {"ADVB"},
    "prepositions": {"PREP"},
    "conjunctions": {"CONJ"},
    "function_words": {"PREP", "CONJ", "PRCL", "NPRO", "Apro"},
    "noun_like_pronouns": {"NPRO"},
    "adjective_like_pronouns": {"Apro"},
    "past_tense": {"past"},
    "present_tense": {"pres"},
    "future_tense": {"futr"},
}
# Russian grammar's "service words". The paper's commonest function words are all of this kind.
_SERVICE = {"PREP", "CONJ", "PRCL"}
_WORD = regex.compile(r"[а-яё]+(?:-[а-яё]+)*")
# Nothing longer is a word, and the analyser's time grows faster than the length.
_LONGEST = 40


def word_classes(text: str) -> list[str]:
    """The name of a class for each time that a word of the text falls in it."""
    return [name for word in _WORD.findall(text.lower()) for name in _classes(word)]


def service_words(text: str) -> list[str]:
    """The text's prepositions, conjunctions and particles, spelled without ё."""
    found = (word for word in _WORD.findall(text.lower()) if _SERVICE & _grammemes(word))
    return [word.replace("ё", "е") for word in found]


@lru_cache(maxsize=2**17)
def _classes(word: str) -> tuple[str, ...]:
    grammemes = _grammemes(word)
    return tuple(name for name, marks in CLASSES.items() if not marks.isdisjoint(grammemes))


@lru_cache(maxsize=2**17)
def _grammemes(word: str) -> frozenset[str]:
    if len(word) > _LONGEST:
        return frozenset()
    grammemes: frozenset[str] = analyser().tag(word)[0].grammemes
    return grammemes


@cache
def analyser() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()
