import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deceptbench.features.rates import StylisticRates, inventory
from deceptbench.features.rates_punctuation import count_sentences


def rates(text, language):
    transformer = StylisticRates(language)
    row = transformer.fit_transform([text])[0]
    return dict(zip(transformer.get_feature_names_out(), row, strict=True))


def assert_rates(text, language, expected):
    found = rates(text, language)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_english_rates_worked_by_hand():
    expected = {
        "words_per_sentence": 5,
        "long_words": 10,
        "numbers": 20,
        "punctuation": 30,
        "commas": 10,
        "self_singular": 20,
        "prepositions": 10,
        "doubt": 10,
        "word:i": 20,
    }
    assert_rates("I saw two of them. Perhaps, I paid 1234567 too!", "en", expected)


def test_russian_parts_of_speech_worked_by_hand():
    expected = {
        "verbs": 20,
        "past_tense": 10,
        "future_tense": 10,
        "prepositions": 10,
        "conjunctions": 10,
        "noun_like_pronouns": 20,
        "adverbs": 10,
        "word:из-за": 10,
        "commonest_words": 20,
    }
    # Ten words, since из-за is two runs of letters; the tagger sees it whole.
    assert_rates("Из-за дождя я быстро пошёл, и она опоздает, бедняга.", "ru", expected)


@pytest.mark.parametrize(
    ("language", "text"),
    [("ar", "ذهب، ثم عاد؟ نعم."), ("zh", "我去，你？好。"), ("xx", "a b, c? d.")],
)
def test_punctuation_is_counted_in_any_script(language, text):
    expected = {"commas": 25, "question_marks": 25, "periods": 25, "words_per_sentence": 2}
    assert_rates(text, language, expected)


def test_arabic_vowel_marks_do_not_make_a_word_long():
    assert rates("كَتَبَتْ المستشفيات", "ar")["long_words"] == 50


@pytest.mark.parametrize(
    ("text", "sentences"),
    [("", 0), ("?!", 0), ("One", 1), ("It cost 3.50... Really?!", 2), ("a\r\n\r\nb.c", 3)],
)
def test_sentences(text, sentences):
    assert count_sentences(text) == sentences


@pytest.mark.parametrize(("language", "size"), [("ru", 101), ("en", 101), ("ar", 36), ("xx", 36)])
def test_the_inventory_has_its_documented_size(language, size):
    assert len(inventory(language)) + 20 + 1 == size


def test_english_and_russian_have_the_same_rates_and_none_of_subject_matter():
    assert set(inventory("en-US")) == set(inventory("RU"))
    assert not [name for name in inventory("en") if "topic" in name]


@pytest.mark.parametrize(
    ("language", "expected"), [("de", ["und", "der"]), ("xx", ["hotel", "und"])]
)
def test_function_words_are_the_commonest_listed_words_of_the_training_texts(language, expected):
    transformer = StylisticRates(language, function_words=2)
    transformer.fit(["Hotel und Hotel und Hotel", "die der 1 1 1 1"]).transform(["die " * 9])
    assert transformer.words_ == expected


@given(st.sampled_from(["en", "ru", "ar", "tr", "xx"]), st.lists(st.text(), min_size=1, max_size=4))
def test_a_texts_rates_are_finite_and_its_own(language, texts):
    transformer = StylisticRates(language)
    together = transformer.fit_transform([*texts, ""])
    assert np.isfinite(together).all() and together.min() >= 0 and not together[-1].any()
    assert np.array_equal(transformer.transform(texts[-1:])[0], together[-2])
