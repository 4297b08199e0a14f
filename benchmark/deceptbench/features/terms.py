"""Ways to cut texts into the terms that get counted.

Each is a frozen dataclass, so that equal ones share their work (see `ledger`).
"""

import re
import runpy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Protocol

from deceptbench.base.words import words
from deceptbench.features.arabic import normalise
from deceptbench.features.surface import HASHTAG

_DIGITS = re.compile(r"\d+")
_SPACES = re.compile(r"\s\s+")


class Terms(Protocol):
    """The terms of each text in turn. They depend on that text alone."""

    def __call__(self, texts: Sequence[str]) -> Iterable[list[str]]: ...

    def __hash__(self) -> int: ...


def primary(language: str) -> str:
    """The language without its region or script: `pt` for `pt-BR`."""
    return re.split(r"[-_]", language.lower())[0]


@cache
def stop_words(language: str) -> frozenset[str]:
    """spaCy's stop words, or none for a language that it lacks."""
    # Each list is a module of plain data. Importing it would load all of spaCy, which takes
    # longer than the systems that need the list.
    languages = Path(str(distribution("spacy").locate_file("spacy/lang")))
    lists = {path.parent.name: path for path in languages.glob("*/stop_words.py")}
    if primary(language) not in lists:
        return frozenset()
    return frozenset(runpy.run_path(str(lists[primary(language)]))["STOP_WORDS"])


@dataclass(frozen=True)
class Words:
    """Every word, in lower case."""

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        return (words(text.lower()) for text in texts)


@dataclass(frozen=True)
class ContentWords:
    """Lower-case words without numbers, punctuation and the stop words of `languages`.

    Stop words go both before and after the punctuation, since some hold a hyphen or apostrophe.
    With `hashtags`, a hashtag's word is kept. With `normalised`, Arabic spelling is normalised in
    the texts and the stop words alike.
    """

    languages: tuple[str, ...]
    hashtags: bool = True
    normalised: bool = False

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        stop = frozenset[str]().union(*map(stop_words, self.languages))
        if self.normalised:
            stop, texts = frozenset(map(normalise, stop)), list(map(normalise, texts))
        for text in texts:
            kept = text if self.hashtags or "#" not in text else HASHTAG.sub(" ", text)
            pieces = _DIGITS.sub(" ", kept.lower()).split()
            rest = " ".join([piece for piece in pieces if piece not in stop])
            yield [word for word in words(rest) if word not in stop]


@dataclass(frozen=True)
class NGrams:
    """Runs of `shortest` to `longest` neighbouring tokens, joined by spaces."""

    tokens: Terms
    shortest: int
    longest: int

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        for tokens in self.tokens(texts):
            grams: list[str] = []
            for n in range(self.shortest, self.longest + 1):
                runs = zip(*(tokens[start:] for start in range(n)), strict=False)
                grams += tokens if n == 1 else map(" ".join, runs)
            yield grams


@dataclass(frozen=True)
class Characters:
    """Runs of `shortest` to `longest` lower-case characters, spaces and punctuation included."""

    shortest: int
    longest: int

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        sizes = range(self.shortest, self.longest + 1)
        for text in texts:
            plain = _SPACES.sub(" ", text.lower())
            yield [plain[at : at + n] for n in sizes for at in range(len(plain) - n + 1)]


@dataclass(frozen=True)
class Pieces:
    """What stands between spaces, in lower case, with a space at each end."""

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        return ([f" {piece} " for piece in text.lower().split()] for text in texts)
