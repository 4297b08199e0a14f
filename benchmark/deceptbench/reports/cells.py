"""A board's wording: its cells and remarks as plain text, which each renderer escapes."""

from collections.abc import Sequence
from dataclasses import dataclass

from deceptbench.corpora.card import Published
from deceptbench.reports.board import Board, Row
from deceptbench.scoring.intervals import MIN_UNITS, Interval
from deceptbench.scoring.metrics import METRIC_NAMES, Metric

DEMO = "DEMO: model-written texts. These scores say nothing about detecting deception."
TIED = "†"


@dataclass(frozen=True)
class Column:
    title: str
    cells: list[str]
    numeric: bool = True
    label: str | None = None
    """The class, for a column of P, R or F."""

    @property
    def full_title(self) -> str:
        return f"{self.label} {self.title}" if self.label else self.title


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"


def span(interval: Interval | None) -> str:
    return "–".join(map(percent, interval)) if interval else ""


def rank_span(row: Row) -> str:
    return "–".join(map(str, dict.fromkeys(row.standing.rank_interval or ())))


def columns(board: Board) -> list[Column]:
    rows = board.rows
    found = [
        Column("rank", [str(row.standing.rank) for row in rows]),
        Column("system", [_system(row) for row in rows], numeric=False),
    ]
    if board.p_values is not None:
        found.insert(1, Column("could be", [rank_span(row) for row in rows]))
    metrics: list[Metric] = ["accuracy", "macro_f1", board.key.metric]
    for metric in dict.fromkeys(metrics):
        found.append(
            Column(METRIC_NAMES[metric], [percent(getattr(r.result, metric)) for r in rows])
        )
        if metric == board.key.metric:
            found += _uncertainty(board)
    for label in board.key.labels:
        scores = [row.result.per_class[label] for row in rows]
        for title, name in zip("PRF", ("precision", "recall", "f1"), strict=True):
            found.append(Column(title, [percent(getattr(s, name)) for s in scores], label=label))
    if any(row.result.invalid for row in rows):
        found.append(Column("unusable", [f"{row.result.invalid:,}" for row in rows]))
    return found


def _system(row: Row) -> str:
    origin = "" if row.entry.origin == "run" else f" ({row.entry.origin})"
    return row.entry.name + origin + (f" {TIED}" if row.standing.tied_with_leader else "")


def _uncertainty(board: Board) -> list[Column]:
    results = [row.result for row in board.rows]
    found = []
    if board.p_values is not None:
        found.append(Column("95% interval", [span(r.intervals[r.metric]) for r in results]))
    elif any(result.per_unit for result in results):
        found.append(
            Column("per unit", [" ".join(map(percent, r.per_unit or ())) for r in results])
        )
    if any(result.seeds > 1 for result in results):
        spreads = [
            "1" if r.spread is None else f"{r.seeds} (±{percent(r.spread)})" for r in results
        ]
        found.append(Column("seeds (s.d.)", spreads))
    return found


def published_columns(figures: Sequence[Published], labels: Sequence[str]) -> list[Column]:
    found = [
        Column("system", [figure.system for figure in figures], numeric=False),
        Column("accuracy", [str(figure.accuracy) for figure in figures]),
    ]
    for label in labels if any(figure.per_class for figure in figures) else ():
        scores = [figure.per_class.get(label) for figure in figures]
        for title, name in zip("PRF", ("precision", "recall", "f1"), strict=True):
            cells = [str(getattr(score, name)) if score else "" for score in scores]
            found.append(Column(title, cells, label=label))
    return [
        *found,
        Column("protocol", [figure.protocol for figure in figures], numeric=False),
        Column("source", [figure.citation for figure in figures], numeric=False),
    ]


def summary(board: Board) -> str:
    key = board.key
    protocol = "fixed folds, pooled" if key.cross_validated else "held out"
    return f"{len(key.gold):,} texts, {protocol}; scores in percent; ranked by {METRIC_NAMES[key.metric]}"


def legend(board: Board) -> str:
    if board.p_values is None:
        return f"Intervals and tests need at least {MIN_UNITS} independent units."
    return (
        f"{TIED} cannot be told from the leader; “could be” spans the ranks that the paired tests "
        "allow (5%, Holm)."
    )
