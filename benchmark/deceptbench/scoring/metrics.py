"""Every metric, as a function of confusion counts.

Counts have the shape (..., K, K + 1): a row per gold label, a column per predicted label, and a
last column for unusable predictions. Leading axes (systems, jackknife replicates) broadcast, so
resampling is array arithmetic.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.integer[Any]]
Counts = NDArray[Any]
Floats = NDArray[np.float64]
Metric = Literal["accuracy", "macro_f1", "weighted_f1"]

INVALID = -1
"""The code of a prediction that is no label. It is wrong, and counts against no class's precision."""


def unit_confusions(gold: Codes, predicted: Codes, n_labels: int, units: Codes) -> Counts:
    """Confusion counts for each unit of inference, numbered from 0."""
    width = n_labels + 1
    cells = (units.astype(np.int64) * n_labels + gold) * width + predicted.astype(np.int64) % width
    size = (int(units.max(initial=0)) + 1) * n_labels * width
    return np.bincount(cells, minlength=size).reshape(-1, n_labels, width)


def confusion(gold: Codes, predicted: Codes, n_labels: int) -> Counts:
    counts: Counts = unit_confusions(gold, predicted, n_labels, np.zeros(len(gold), np.int8))[0]
    return counts


def _ratio(top: Counts, bottom: Counts) -> Floats:
    return np.asarray(top / np.where(bottom > 0, bottom, 1), dtype=np.float64)


def _hits(counts: Counts) -> Counts:
    return np.diagonal(counts, axis1=-2, axis2=-1)


def precision(counts: Counts) -> Floats:
    return _ratio(_hits(counts), counts.sum(-2)[..., :-1])


def recall(counts: Counts) -> Floats:
    return _ratio(_hits(counts), counts.sum(-1))


def f1(counts: Counts) -> Floats:
    return _ratio(2 * _hits(counts), counts.sum(-1) + counts.sum(-2)[..., :-1])


def accuracy(counts: Counts) -> Floats:
    return _ratio(_hits(counts).sum(-1), counts.sum((-2, -1)))


def _weighted(values: Floats, counts: Counts) -> Floats:
    return _ratio((values * counts.sum(-1)).sum(-1), counts.sum((-2, -1)))


METRICS: dict[Metric, Callable[[Counts], Floats]] = {
    "accuracy": accuracy,
    "macro_f1": lambda counts: f1(counts).mean(-1),
    "weighted_f1": lambda counts: _weighted(f1(counts), counts),
}
"""The metrics that a board can rank by."""

METRIC_NAMES: dict[Metric, str] = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
}


@dataclass(frozen=True)
class ClassScores:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Scores:
    """Unrounded fractions. A ratio with nothing below the line is 0, as in scikit-learn."""

    n: int
    accuracy: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    weighted_precision: float
    weighted_recall: float
    weighted_f1: float
    per_class: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    """Gold label, then predicted label; summed over seeds."""
    invalid: int


def summarise(counts: Counts, labels: Sequence[str]) -> Scores:
    """Scores from one confusion matrix, or their means over a stack of them, one per seed."""
    stack = counts.reshape(-1, *counts.shape[-2:])
    p, r, f = precision(stack), recall(stack), f1(stack)
    total = stack.sum(0)
    return Scores(
        n=int(stack[0].sum()),
        accuracy=float(accuracy(stack).mean()),
        macro_precision=float(p.mean()),
        macro_recall=float(r.mean()),
        macro_f1=float(f.mean()),
        weighted_precision=float(_weighted(p, stack).mean()),
        weighted_recall=float(_weighted(r, stack).mean()),
        weighted_f1=float(_weighted(f, stack).mean()),
        per_class={
            label: ClassScores(
                float(p[:, k].mean()),
                float(r[:, k].mean()),
                float(f[:, k].mean()),
                int(stack[0, k].sum()),
            )
            for k, label in enumerate(labels)
        },
        confusion={
            label: dict(zip(labels, row[:-1].tolist(), strict=True))
            for label, row in zip(labels, total, strict=True)
        },
        invalid=int(total[:, -1].sum()),
    )
