"""Terms that need a grammar: lemmas, syntactic bigrams and dependency rules.

Creating one for a language that lacks the grammar raises `NotApplicableError`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from deceptbench.base.errors import NotApplicableError
from deceptbench.base.words import words
from deceptbench.features.parses import Token, parse, parser_for
from deceptbench.features.rates_russian import analyser
from deceptbench.features.terms import Words, primary


@dataclass(frozen=True)
class Lemmas:
    """Every word's lower-case lemma: spaCy's for English, pymorphy3's for Russian."""

    language: str

    def __post_init__(self) -> None:
        if primary(self.language) not in ("en", "ru"):
            raise NotApplicableError(
                f"There are lemmas for English and Russian only, not for {self.language!r}. "
                "Set `lemmas` to false."
            )
        if primary(self.language) == "en":
            parser_for(self.language)

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        if primary(self.language) == "ru":
            return (list(map(_russian_lemma, tokens)) for tokens in Words()(texts))
        return (words(" ".join(t.lemma for t in tokens)) for tokens in parse(texts, self.language))


@lru_cache(100_000)
def _russian_lemma(word: str) -> str:
    return str(analyser().parse(word)[0].normal_form)


@dataclass(frozen=True)
class _Parsed:
    language: str

    def __post_init__(self) -> None:
        parser_for(self.language)


class SyntacticBigrams(_Parsed):
    """The labels of two dependency edges that chain through one word, such as `dobj-det`."""

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        return map(syntactic_bigrams, parse(texts, self.language))


class DependencyRules(_Parsed):
    """Dependency analogues of a constituency parse's production rules."""

    def __call__(self, texts: Sequence[str]) -> Iterator[list[str]]:
        return map(dependency_rules, parse(texts, self.language))


def syntactic_bigrams(tokens: Sequence[Token]) -> list[str]:
    """As in Stanford's basic dependencies, a root has an edge and punctuation has none."""
    return [
        f"{tokens[token.head].relation.lower()}-{token.relation}"
        for position, token in enumerate(tokens)
        if token.head != position and not token.punctuation
    ]


def dependency_rules(tokens: Sequence[Token]) -> list[str]:
    """`NN^dobj -> det * prep` for each word with dependents, and `NN^dobj -> room` for each word.

    The left side is the tag under its relation, which stands in for a rule's grandparent node.
    """
    branches = defaultdict[int, list[str]](list)
    for position, token in enumerate(tokens):
        branches[position].append("*")
        if token.head != position:
            branches[token.head].append(token.relation)
    rules = []
    for position, token in enumerate(tokens):
        left = f"{token.tag}^{token.relation}"
        rules.append(f"{left} -> {token.word}")
        if len(branches[position]) > 1:
            rules.append(f"{left} -> {' '.join(branches[position])}")
    return rules
