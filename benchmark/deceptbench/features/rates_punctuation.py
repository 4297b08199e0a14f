"""Sentences and punctuation marks, in any script."""

import unicodedata
from functools import cache

import regex

_SIGNS = {
    "periods": ".。．۔।…",
    "commas": ",，、،",
    "colons": ":：",
    "semicolons": ";；؛",
    "question_marks": "?？؟¿",
    "exclamation_marks": "!！¡",
    "quotation_marks": '"“”„«»‹›「」『』＂',
    "apostrophes": "'’‘",
}
_BY_CATEGORY = {"Pd": "dashes", "Ps": "brackets", "Pe": "brackets"}
KINDS = (*_SIGNS, "dashes", "brackets", "other_punctuation")

_MARK = regex.compile(r"\p{P}")
# A point between digits ends no sentence.
_BOUNDARY = regex.compile(r"[\p{Sentence_Terminal}…\r\n](?!(?<=\d\.)\d)")
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")


def marks(text: str) -> list[str]:
    """The kind of each punctuation mark in the text."""
    return list(map(_kind, _MARK.findall(text)))


def count_sentences(text: str) -> int:
    """Stretches with a word in them, between line breaks and marks that end a sentence."""
    return sum(1 for stretch in _BOUNDARY.split(text) if _LETTER_OR_DIGIT.search(stretch))


@cache
def _kind(mark: str) -> str:
    named = (kind for kind, signs in _SIGNS.items() if mark in signs)
    return next(named, _BY_CATEGORY.get(unicodedata.category(mark), "other_punctuation"))
