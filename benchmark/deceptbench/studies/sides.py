"""Words that speak for a class in one dataset and against it in another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from deceptbench.corpora.dataset import Corpus
from deceptbench.reports.cells import Column
from deceptbench.scoring.intervals import ALPHA, Interval
from deceptbench.scoring.paired import holm
from deceptbench.studies.association import Association, associate
from deceptbench.studies.output import Table
from deceptbench.studies.plots import Mark, Plot, bar_plot
from deceptbench.studies.splits import rows_key, training_rows

MIN_TEXTS = 5


@dataclass(frozen=True)
class Change:
    word: str
    label: str
    for_in: str
    """The dataset in which the word is commoner in the class than in the rest."""
    against_in: str
    effects: tuple[float, float]
    intervals: tuple[Interval | None, Interval | None]
    p: float
    """The larger of the two datasets' p-values, with Holm's correction over their shared words."""


@dataclass(frozen=True)
class _Vocabulary:
    dataset: str
    columns: dict[str, int]
    by_label: dict[str, Association]


def changes(corpora: Sequence[Corpus], top: int | None = None) -> list[Change]:
    """For each pair of datasets, the words whose 95% intervals lie on opposite sides of zero."""
    pairs = combinations(map(_vocabulary, corpora), 2)
    return [
        change
        for first, second in pairs
        for change in sorted(_between(first, second), key=_strength, reverse=True)[:top]
    ]


def _strength(change: Change) -> tuple[float, float]:
    return -change.p, min(map(abs, change.effects))


def _vocabulary(corpus: Corpus) -> _Vocabulary:
    from deceptbench.features.counts import TermCounts
    from deceptbench.features.terms import Words

    rows = training_rows(corpus.dataset)
    counts = TermCounts(Words(), "binary")
    matrix = counts.fit_transform([corpus.texts[row] for row in rows])
    common = np.flatnonzero(np.asarray(matrix.sum(axis=0)).ravel() >= MIN_TEXTS)
    key = rows_key(corpus.dataset, rows)
    return _Vocabulary(
        corpus.dataset.name,
        {word: column for column, word in enumerate(counts.get_feature_names_out()[common])},
        {label: associate(matrix[:, common], key, label) for label in key.labels},
    )


def _between(first: _Vocabulary, second: _Vocabulary) -> Iterator[Change]:
    words = sorted(first.columns.keys() & second.columns.keys())
    labels = [label for label in first.by_label if label in second.by_label]
    # Of two classes, each is the other's mirror image.
    for label in labels[1:] if len(labels) == len(first.by_label) == 2 else labels:
        sides = [
            (own.dataset, own.by_label[label], [own.columns[word] for word in words])
            for own in (first, second)
        ]
        effects = np.array([link.effect[columns] for _, link, columns in sides])
        p = np.max([link.p[columns] for _, link, columns in sides], axis=0)
        p[effects.prod(axis=0) >= 0] = 1
        corrected = holm(p)
        for place in np.flatnonzero(p < ALPHA).tolist():
            ordered = sides if effects[0, place] > 0 else sides[::-1]
            up, down = (link.interval(columns[place]) for _, link, columns in ordered)
            extremes = float(effects[:, place].max()), float(effects[:, place].min())
            datasets = ordered[0][0], ordered[1][0]
            yield Change(words[place], label, *datasets, extremes, (up, down), float(corrected[place]))


def changing_sides(corpora: Sequence[Corpus], top: int) -> tuple[Table, list[Plot]]:
    found = changes(corpora, top)
    columns = [
        Column("class", [change.label for change in found], numeric=False),
        Column("for it in", [change.for_in for change in found], numeric=False),
        Column("effect", [_effect(change, 0) for change in found]),
        Column("against it in", [change.against_in for change in found], numeric=False),
        Column("effect", [_effect(change, 1) for change in found]),
        Column("p (Holm)", [f"{c.p:.3f}" if c.p >= 0.001 else "<0.001" for c in found]),
        Column("word", [change.word for change in found], numeric=False),
    ]
    rows = [
        {"word": c.word, "class": c.label, "for it in": c.for_in, "against it in": c.against_in}
        | {
            f"{name} {side}": number
            for side, effect, span in zip(("for", "against"), c.effects, c.intervals, strict=True)
            for name, number in zip(("effect", "low", "high"), (effect, *span or ()), strict=True)
        }
        | {"p": c.p}
        for c in found
    ]
    note = (
        f"Words in at least {MIN_TEXTS} texts of both datasets, whose 95% intervals lie on opposite "
        f"sides of zero. Among so many words some do that by chance: trust p below {ALPHA}."
    )
    title = "Words that change sides"
    return Table("sides", title, columns, rows, [note]), _plots(title, found)


def _effect(change: Change, side: int) -> str:
    _, high = change.intervals[side] or (0, 0)
    return f"{change.effects[side]:+.2f} ±{high - change.effects[side]:.2f}"


def _plots(title: str, found: Sequence[Change]) -> list[Plot]:
    by_pair: dict[tuple[str, ...], dict[str, list[Mark]]] = {}
    for change in found:
        datasets = change.for_in, change.against_in
        panels = by_pair.setdefault((*sorted(datasets), change.label), {})
        for dataset, effect, span in zip(datasets, change.effects, change.intervals, strict=True):
            panels.setdefault(dataset, []).append(Mark(change.word, effect, span))
    return [
        bar_plot(".".join(["sides", *key]), title, panels, f"effect for {key[-1]}, 95% interval")
        for key, panels in by_pair.items()
    ]
