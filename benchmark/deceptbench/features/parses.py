"""Dependency parses by spaCy, kept on disk for each text."""

import json
import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

from deceptbench.base import memo
from deceptbench.base.errors import NotApplicableError
from deceptbench.features.terms import primary

_MODELS = {"en": "en_core_web_sm"}
# The parser's memory grows with its input, so a longer text is parsed in parts, cut at a space.
_PART = re.compile(r".{1,20000}(?: |$)|.{20000}")


class Token(NamedTuple):
    word: str
    lemma: str
    tag: str
    relation: str
    head: int
    """The position of the word that it depends on; a sentence's root has its own."""
    punctuation: bool


def parser_for(language: str) -> str:
    """The name of the installed spaCy model for `language`."""
    model = _MODELS.get(primary(language))
    if model is None:
        raise NotApplicableError(
            f"It needs a parser, and there is one for English only, not for {language!r}."
        )
    if find_spec(model) is None:
        raise NotApplicableError(
            f"It needs spaCy's English parser. Install it: python -m spacy download {model}"
        )
    return model


def parse(texts: Sequence[str], language: str) -> list[list[Token]]:
    model = parser_for(language)

    def compute(new: list[str]) -> list[bytes]:
        return [json.dumps(_tokens(text, _load(model))).encode() for text in new]

    key = (memo.source(sys.modules[__name__]), version("spacy"), model, version(model))
    stored = memo.per_text("parses", key, texts, compute)
    return [[Token(*token) for token in json.loads(tokens)] for tokens in stored]


@cache
def _load(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=["ner"])


def _tokens(text: str, parser: Any) -> list[Token]:
    tokens: list[Token] = []
    # One text at a time: in a batch, rounding could make a parse depend on its neighbours.
    for part in _PART.findall(" ".join(text.split())):
        offset = len(tokens)
        tokens += [
            Token(t.lower_, t.lemma_.lower(), t.tag_, t.dep_, offset + t.head.i, t.is_punct)
            for t in parser(part)
        ]
    return tokens
