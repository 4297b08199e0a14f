from importlib.util import find_spec

import pytest

from deceptbench.base import memo
from deceptbench.base.errors import NotApplicableError
from deceptbench.features import parses
from deceptbench.features.syntax import DependencyRules, Lemmas, SyntacticBigrams


@pytest.fixture
def parser(require):
    require(find_spec("en_core_web_sm"), "needs spaCy's en_core_web_sm")


def test_syntactic_bigrams_chain_two_edges_through_a_word(parser):
    assert list(SyntacticBigrams("en")(["We loved  the\nroom.", ""])) == [
        ["root-nsubj", "dobj-det", "root-dobj"],
        [],
    ]


def test_dependency_rules_list_each_word_and_its_dependents_in_order(parser):
    (rules,) = DependencyRules("en-GB")(["We loved the room"])
    assert rules == [
        "PRP^nsubj -> we",
        "VBD^ROOT -> loved",
        "VBD^ROOT -> nsubj * dobj",
        "DT^det -> the",
        "NN^dobj -> room",
        "NN^dobj -> det *",
    ]


def test_english_lemmas(parser):
    assert list(Lemmas("en")(["The rooms amazed us."])) == [["the", "room", "amaze", "we"]]


def test_russian_lemmas():
    assert list(Lemmas("ru")(["Мы читали книги."])) == [["мы", "читать", "книга"]]


def test_a_long_text_is_parsed_in_parts_with_no_word_lost(parser):
    word = "w" * 3000
    (tokens,) = parses.parse([f"{word} " * 8 + "stayed. We loved the room"], "en")
    assert [token.word for token in tokens[:8]] == [word] * 8
    assert tokens[tokens[-2].head].word == "room"


def test_stored_parses_need_no_parser(parser, tmp_path, monkeypatch):
    with memo.directory(tmp_path):
        first = parses.parse(["We loved it.", "So did they."], "en")
        monkeypatch.setattr(parses, "_load", None)
        assert parses.parse(["So did they."], "en") == first[1:]


@pytest.mark.parametrize("terms", [Lemmas, SyntacticBigrams, DependencyRules])
def test_a_missing_grammar_is_not_applicable_and_says_what_to_do(terms, monkeypatch):
    with pytest.raises(NotApplicableError, match="not for 'ar'"):
        terms("ar")
    monkeypatch.setattr(parses, "find_spec", lambda name: None)
    with pytest.raises(NotApplicableError, match="python -m spacy download en_core_web_sm"):
        terms("en")
