"""A user's own corpus at two sizes, ten times apart."""

import pytest

from speed.inputs import drawn_corpus
from speed.stopwatch import command, measure

SYSTEMS = (
    *("svm-unigram", "svm-bigram", "svm-unibigram", "svm-bow-surface"),
    *("svm-tfidf-word", "svm-tfidf-char", "nb-onehot", "rocchio"),
)


@pytest.mark.parametrize("size", [20_000, 200_000])
def test_a_large_corpus(size, report):
    options = "--group", "author", "--language", "en", "--drop-duplicates"
    adding = command("datasets", "add", "drawn", drawn_corpus(size), *options)
    report(f"datasets add, {size:,} texts", measure(adding))
    running = command("run", "-d", "drawn", "-s", ",".join(SYSTEMS), "--jobs", 2, "--json")
    results = report(f"run, 8 systems, {size:,} texts", measure(running)).json["results"]
    assert {result["system"] for result in results} == set(SYSTEMS)
    assert all(result["n"] > 0.99 * size and result["accuracy"] > 0.55 for result in results)
