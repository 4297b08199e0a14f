"""How far each column of a matrix differs between one class and the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from deceptbench.scoring.intervals import (
    Interval,
    allows_inference,
    degrees_of_freedom,
    t_quantile,
)
from deceptbench.scoring.key import AnswerKey
from deceptbench.scoring.metrics import Floats


@dataclass(frozen=True)
class Association:
    """Arrays with an entry for each column."""

    inside: Floats
    """The mean in the class."""
    outside: Floats
    effect: Floats
    """`inside - outside`, in standard deviations of the column."""
    margin: Floats
    """Half of the effect's 95% interval; infinite with too few units."""
    p: Floats

    def interval(self, column: int) -> Interval | None:
        effect, margin = float(self.effect[column]), float(self.margin[column])
        return (effect - margin, effect + margin) if np.isfinite(margin) else None


def associate(matrix: Any, key: AnswerKey, label: str) -> Association:
    """`matrix` has a row for each item of `key`. Errors are cluster-robust over its units."""
    values = sparse.csr_array(matrix, dtype=np.float64)
    member = key.gold == key.labels.index(label)
    shares = np.stack([side / max(side.sum(), 1) for side in (member, ~member)])
    inside, outside = shares @ values
    spread = np.sqrt(np.maximum(values.power(2).mean(axis=0) - values.mean(axis=0) ** 2, 0))
    spread[spread < 1e-7 * np.abs(inside) + 1e-12] = np.inf
    effect = (inside - outside) / spread
    if not allows_inference(key):
        return Association(
            inside, outside, effect, np.full_like(effect, np.inf), np.ones_like(effect)
        )

    # A unit's pull on the difference is `sums - a * inside + b * outside`. Its square is expanded,
    # so that no dense array of units by columns is needed.
    rows = np.arange(len(member))
    units = rows if key.units is None else key.units
    sums = sparse.csr_array((shares[0] - shares[1], (units, rows))) @ values
    a, b = (np.bincount(units, share) for share in shares)
    squares = (
        sums.power(2).sum(axis=0)
        - 2 * (inside * (a @ sums) - outside * (b @ sums) + (a @ b) * inside * outside)
        + (a @ a) * inside**2
        + (b @ b) * outside**2
    )
    error = np.sqrt(np.maximum(squares, 0) * len(a) / (len(a) - 1)) / spread
    p = 2 * stdtr(degrees_of_freedom(key), -np.abs(effect) / np.maximum(error, 1e-12))
    return Association(inside, outside, effect, t_quantile(key) * error, p)
