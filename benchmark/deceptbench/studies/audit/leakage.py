"""What is on both sides of a split: texts, near-duplicates and groups."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deceptbench.base.escaping import one_line
from deceptbench.corpora.copies import MIN_WORDS, Copies, find_copies
from deceptbench.corpora.dataset import Corpus, Dataset, Rows
from deceptbench.scoring.problems import count
from deceptbench.studies.audit.check import Check, Verdict

Flags = NDArray[np.bool_]

_EXAMPLES = 3


def leakage_checks(corpus: Corpus, copies: Copies | None = None) -> list[Check]:
    dataset, copies = corpus.dataset, copies or find_copies(corpus.texts)
    groups = np.unique(dataset.manifest.groups, return_inverse=True)[1]
    exact = _crossing(dataset, copies.same)
    return [
        _leak(
            corpus,
            "duplicates",
            copies.same,
            exact & ~copies.short,
            f"a duplicate of {MIN_WORDS} words or more",
        ),
        _leak(
            corpus,
            "near-duplicates",
            copies.near,
            _crossing(dataset, copies.near) & ~exact,
            "a near-duplicate",
        ),
        _leak(corpus, "groups", groups, _crossing(dataset, groups), "a text of the same group"),
        _leak(
            corpus,
            "short duplicates",
            copies.same,
            exact & copies.short,
            f"a duplicate of under {MIN_WORDS} words",
            "finding",
        ),
        _conflicts(corpus, copies.same),
    ]


def _crossing(dataset: Dataset, kinds: Rows) -> Flags:
    """The tested rows whose kind is also on the training side of their split."""
    found = np.zeros(len(kinds), dtype=bool)
    for split in dataset.splits:
        found[split.test] = np.isin(kinds[split.test], kinds[split.train])
    return found


def _leak(
    corpus: Corpus, name: str, kinds: Rows, found: Flags, what: str, verdict: Verdict = "fault"
) -> Check:
    n, tested = int(found.sum()), len(corpus.dataset.tested)
    if not n:
        return _check(corpus, name, "ok", f"No test text has {what} in training.", kinds, found)
    statement = f"{n:,} of {tested:,} test texts {'has' if n == 1 else 'have'} {what} in training."
    return _check(corpus, name, verdict, statement, kinds, found)


def _conflicts(corpus: Corpus, same: Rows) -> Check:
    labels = np.unique(corpus.dataset.manifest.labels, return_inverse=True)[1]
    one_label = np.empty(same.max() + 1, np.intp)
    one_label[same] = labels
    disputed = np.unique(same[labels != one_label[same]])
    statement = "No text occurs with more than one label."
    if n := len(disputed):
        statement = f"{count(n, 'text')} occur{'s' * (n == 1)} with more than one label."
    verdict: Verdict = "finding" if n else "ok"
    return _check(corpus, "conflicting labels", verdict, statement, same, np.isin(same, disputed))


def _check(
    corpus: Corpus, name: str, verdict: Verdict, statement: str, kinds: Rows, found: Flags
) -> Check:
    """With every set of rows of one kind that has a `found` row."""
    sets: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.isin(kinds, kinds[found])).tolist():
        sets.setdefault(int(kinds[row]), []).append(row)
    manifest = corpus.dataset.manifest
    members = [
        [
            {"id": manifest.ids[r], "fold": manifest.folds[r], "label": manifest.labels[r]}
            for r in rows
        ]
        for rows in sets.values()
    ]
    figures: dict[str, Any] = {"texts": int(found.sum()), "sets": members}
    shown = list(sets.values())[:_EXAMPLES] if verdict == "fault" else []
    return Check(
        name, verdict, statement, figures, examples=tuple(_example(corpus, r) for r in shown)
    )


def _example(corpus: Corpus, rows: Sequence[int]) -> str:
    manifest = corpus.dataset.manifest
    by_fold = {manifest.folds[row]: manifest.ids[row] for row in reversed(rows)}
    places = ", ".join(f"{name} (fold {fold})" for fold, name in sorted(by_fold.items())[:2])
    start = " ".join(corpus.texts[rows[0]].split())
    return one_line(f"{places}: {start[:40]}{'…' * (len(start) > 40)}")
