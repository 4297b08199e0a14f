import importlib

import pytest

from deceptbench.features.terms import ContentWords, NGrams, stop_words


def cut(terms, text):
    (found,) = terms([text])
    return found


@pytest.mark.parametrize("language", ["en", "ar", "ru", "ro", "es", "de", "it", "tr", "ko", "zh"])
def test_stop_words_are_spacys(language):
    expected = importlib.import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS
    assert stop_words(language) == expected


def test_a_region_is_ignored_and_an_unknown_language_has_no_stop_words():
    assert "nous" in stop_words("FR-ca")
    assert stop_words("und") == stop_words("") == frozenset()


def test_cleaning_drops_stop_words_numbers_punctuation_and_optionally_hashtags():
    text = "The Cup (of 2022), in Doha! #World_Cup"
    assert cut(ContentWords(("en",)), text) == ["cup", "doha", "world_cup"]
    assert cut(NGrams(ContentWords(("en",), hashtags=False), 1, 2), text) == [
        "cup",
        "doha",
        "cup doha",
    ]


def test_stop_words_go_before_punctuation_would_break_them_up():
    assert cut(ContentWords(("fr",)), "quelqu'un chante") == ["chante"]


def test_arabic_digits_and_hashtags_go_too():
    assert cut(ContentWords(("ar",), hashtags=False), "في قطر٢٠٢٢ #كأس_العالم") == ["قطر"]


def test_normalised_texts_lose_their_normalised_stop_words():
    assert cut(ContentWords(("ar",), normalised=True), "إلى المَدرسة") == ["المدرسه"]
