import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from deceptbench.api.datasets import import_dataset
from deceptbench.api.reproduce import reproduce
from deceptbench.corpora.loading import load
from deceptbench.features.rates import StylisticRates, inventory
from deceptbench.studies.papers.paper import published

BANK = "russian-deception-bank"
WORDS = "я он мы и но в на шёл думал видел дом город потом тоже вчера, утром.".split()  # noqa: SIM905


def import_made_up_bank(genders):
    """Random words. Men's lies have more conjunctions, and women's are like their true texts."""
    random = np.random.default_rng(0)
    rows = []
    for author in range(113):
        for label in ("правда", "ложь"):
            extra = ["и"] * (40 if label == "ложь" and author < 46 else 0)
            text = " ".join([*random.choice(WORDS, 120), *extra])
            rows.append([text, label, author, *genders[author >= 46 :][:1]])
    with Path("bank.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text", "label", "author", "gender"][: len(rows[0])], *rows])
    import_dataset(BANK, "bank.csv")


def test_the_papers_ten_rates_are_all_in_our_inventory():
    ours = {*inventory("ru"), "word:и"}
    assert len(ours & set(published("russian")["table-3"])) == 10


def test_without_the_corpus_only_published_figures_stand():
    study = reproduce("russian", datasets=BANK)
    assert study.table(f"table-3-{BANK}").values == [{"missing": "needs corpus"}]
    rows = study.table("accuracy").values
    assert [row["published"] for row in rows] == [0.683, 0.733, 0.633, None]
    assert {row["missing"] for row in rows} == {"needs corpus"}


@pytest.mark.parametrize("genders", [("Male", "female"), ("м", "Ж")])
def test_men_and_women_are_scored_apart(genders):
    import_made_up_bank(genders)
    study = reproduce("russian", tables="accuracy", datasets=BANK, shuffles=2)
    everyone, men, women, _ = study.table("accuracy").values
    assert men["paper_protocol"] > 0.8 > 0.7 > women["paper_protocol"]
    pooled = (46 * men["leak_free"] + 67 * women["leak_free"]) / 113
    assert everyone["leak_free"] == pytest.approx(pooled)


def test_a_corpus_without_gender_says_so():
    import_made_up_bank(())
    study = reproduce("russian", tables="accuracy", datasets=BANK, shuffles=0)
    missing = [row["missing"] for row in study.table("accuracy").values]
    assert missing == [None, "needs gender", "needs gender", None]


def test_the_tables_hold_scipys_figures(mirror):
    study, corpus = reproduce("russian", tables="2,3", datasets="abortion"), load("abortion")
    counter = StylisticRates("en")
    matrix = counter.fit_transform(corpus.texts)
    rates = dict(zip(counter.get_feature_names_out(), matrix.T, strict=True))
    lied = np.array(corpus.dataset.manifest.labels) == "deceptive"

    frequent = {row["rate"]: row for row in study.table("table-2-abortion").values}
    assert set(frequent) == {name for name, values in rates.items() if np.mean(values > 0) >= 0.5}
    kept = [row for row in study.table("table-3-abortion").values if row["screening"] == "kept"]
    assert len(kept) >= 2
    for row in kept:
        values = rates[row["rate"]]
        expected = stats.ttest_ind(values[lied], values[~lied])
        assert (row["t"], row["p"]) == pytest.approx(tuple(expected))
        assert row["our side"] == ("deceptive" if expected.statistic > 0 else "truthful")
        assert frequent[row["rate"]]["variation %"] <= 50
