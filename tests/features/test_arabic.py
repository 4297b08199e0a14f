import pytest

from deceptbench.features.arabic import CliticSplitter, normalise


@pytest.mark.parametrize(
    ("written", "normal"),
    [("أَحْمَد", "احمد"), ("إلى", "الي"), ("مدرســة", "مدرسه"), ("ﻻ", "لا"), ("Café", "Café")],
)
def test_spelling_variants_become_one(written, normal):
    assert normalise(written) == normal


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("لكأس", "ل كاس"),  # "for the cup": the APDA paper's own example
        ("وبالكتاب", "و ب ال كتاب"),
        ("للعالم", "ل ال عالم"),
        ("وكتابهم", "و كتاب هم"),
        ("مدرستها", "مدرسة ها"),
        ("كتاب", "كتاب"),  # not ك + تاب, which is rarer
        ("وزير", "وزير"),  # no such stem as زير was seen
        ("الله", "الله"),
        ("#بالكتاب", "#بالكتاب"),
    ],
)
def test_clitics_come_off_known_stems(word, parts):
    splitter = CliticSplitter().fit(["كأس العالم", "الكتاب كتاب تاب مدرسة"])
    assert splitter.transform([f"{word}, ok"]) == [f"{parts}, ok"]
