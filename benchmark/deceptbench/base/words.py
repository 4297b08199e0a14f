"""What counts as a word, for corpus statistics and for features alike."""

import re

import regex

_ASCII_WORD = re.compile(r"\w+", re.ASCII)
# Python's \w breaks an Arabic word at each vowel mark and takes a Chinese clause for one word.
_WORD = regex.compile(
    r"\p{Han}|[[\p{L}\p{N}_]--\p{Han}][[\p{L}\p{N}\p{M}_]--\p{Han}]*", regex.VERSION1
)


def words(text: str) -> list[str]:
    """Runs of letters, digits and their marks, case kept. A Han character is a word."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)
