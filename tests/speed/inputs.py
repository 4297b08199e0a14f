"""What both sides of a case are given."""

import csv
import json
import random
import re
from pathlib import Path

from deceptbench.corpora.loading import load
from deceptbench.features.terms import stop_words

LABELS = ("truthful", "deceptive")
_ENGLISH = ("opspam", "opspam-negative", "abortion", "death-penalty", "diplomacy")


def corpus_file(name):
    """A built-in dataset as JSON, with its official folds and its language's stop words."""
    corpus = load(name)
    dataset, path = corpus.dataset, Path(f"{name}.json")
    content = {
        "name": name,
        "texts": corpus.texts,
        "labels": dataset.manifest.labels,
        "folds": [[split.train.tolist(), split.test.tolist()] for split in dataset.splits],
        "stop_words": sorted(stop_words(dataset.card.language)),
    }
    path.write_text(json.dumps(content))
    return path


def drawn_corpus(size):
    """Each text is three real sentences with its label, drawn from the English corpora."""
    sentences = {label: [] for label in LABELS}
    for corpus in map(load, _ENGLISH):
        for text, label in zip(corpus.texts, corpus.dataset.manifest.labels, strict=True):
            cut = re.split(r"(?<=[.!?])\s+", text)
            sentences[label] += [each for each in cut if 5 <= len(each.split()) <= 40]
    draw = random.Random(0)
    rows = (
        (" ".join(draw.sample(sentences[label], 3)), label, f"author{number // 10}")
        for number, label in enumerate(LABELS * (size // 2))
    )
    return table(f"drawn-{size}.csv", ("text", "label", "author"), rows)


def table(name, header, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    return Path(name)


def guesses(ids, gold, accuracy, seed):
    """Shuffled rows of an id and a label that is right with this probability."""
    draw, other = random.Random(seed), dict(zip(LABELS, LABELS[::-1], strict=True))
    labels = [label if draw.random() < accuracy else other[label] for label in gold]
    return draw.sample(list(zip(ids, labels, strict=True)), len(ids))
