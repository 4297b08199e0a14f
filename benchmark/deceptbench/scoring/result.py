"""A result: one system's scores on one answer key, with their signature and intervals."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from deceptbench.base.choices import Metric
from deceptbench.scoring.intervals import Estimate, Interval, allows_inference, estimates, interval
from deceptbench.scoring.key import AnswerKey
from deceptbench.scoring.metrics import (
    METRICS,
    Codes,
    Scores,
    confusion,
    summarise,
    tally,
    unit_tallies,
)


@dataclass(frozen=True)
class Result(Scores):
    dataset: str
    system: str
    signature: str
    metric: Metric
    """The metric that ranks."""
    intervals: dict[Metric, Interval | None]
    per_unit: tuple[float, ...] | None
    """The ranking metric in each unit, given in place of intervals where units are too few."""
    seeds: int
    spread: float | None
    """The standard deviation of the ranking metric over seeds."""
    estimate: Estimate = field(repr=False, compare=False)

    @property
    def score(self) -> float:
        return self.estimate.value

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "estimate"}
        first = {name: fields[name] for name in ("dataset", "system", "signature")}
        per_class = {label: asdict(scores) for label, scores in self.per_class.items()}
        return first | fields | {"per_class": per_class}


def assess(key: AnswerKey, system: str, predictions: Codes) -> Result:
    """Score label codes in the key's order: one row of them, or one row per seed."""
    rows = np.atleast_2d(predictions)
    n_labels, ranking = len(key.labels), METRICS[key.metric]
    matrices = np.stack([confusion(key.gold, row, n_labels) for row in rows])
    found = estimates(key, rows, METRICS)
    per_unit = None
    if key.units is not None and not allows_inference(key):
        each = [ranking(unit_tallies(key.gold, row, n_labels, key.units)) for row in rows]
        per_unit = tuple(np.mean(each, axis=0).tolist())
    return Result(
        **vars(summarise(matrices, key.labels)),
        dataset=key.dataset,
        system=system,
        signature=key.signature,
        metric=key.metric,
        intervals={name: interval(key, name, estimate) for name, estimate in found.items()},
        per_unit=per_unit,
        seeds=len(rows),
        spread=float(ranking(tally(matrices)).std(ddof=1)) if len(rows) > 1 else None,
        estimate=found[key.metric],
    )
