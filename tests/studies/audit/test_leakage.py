from dataclasses import replace

import pytest

from deceptbench.studies.audit.leakage import leakage_checks
from made_corpora import made_corpus, made_items

ITEMS = made_items()


def found(changes, items=ITEMS, **protocol):
    """Items 0 to 3 are in fold 1, and 4 to 7 in fold 2. Even ones are truthful."""
    items = [replace(item, **changes.get(row, {})) for row, item in enumerate(items)]
    checks = leakage_checks(made_corpus(items, **protocol))
    return {c.name: (c.verdict, c.figures["texts"]) for c in checks if c.verdict != "ok"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({2: {"text": ITEMS[0].text}}, {}),
        ({4: {"text": ITEMS[0].text}}, {"duplicates": ("fault", 2)}),
        ({4: {"text": ITEMS[0].text.upper() + "!"}}, {"duplicates": ("fault", 2)}),
        ({4: {"text": "RT " + ITEMS[0].text[:-4] + "end"}}, {"near-duplicates": ("fault", 2)}),
        ({4: {"group": "author0"}}, {"groups": ("fault", 5)}),
        ({0: {"text": "Okay"}, 4: {"text": "okay."}}, {"short duplicates": ("finding", 2)}),
        ({1: {"text": ITEMS[0].text}}, {"conflicting labels": ("finding", 2)}),
    ],
)
def test_each_planted_fault_is_found_and_nothing_else(changes, expected):
    assert found(changes) == expected


def test_in_a_holdout_only_the_test_side_counts():
    items = [replace(i, fold={"1": "test", "2": "dev"}.get(i.fold, "train")) for i in ITEMS]
    copy = {"text": ITEMS[8].text}
    assert found({4: copy}, items, splits="holdout") == {}
    assert found({0: copy}, items, splits="holdout") == {"duplicates": ("fault", 1)}
