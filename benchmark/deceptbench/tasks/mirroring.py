"""Final boards in MLflow: a run per row, with scores and neither predictions nor gold."""

import json
from collections.abc import Sequence
from functools import partial

from deceptbench.base.hashing import digest, fingerprint
from deceptbench.reports.board import Board, Row
from deceptbench.scoring.metrics import METRICS
from deceptbench.tasks.task import Task
from deceptbench.tracking.contents import RunContents
from deceptbench.tracking.destination import Destination
from deceptbench.tracking.tracker import tracking


def log_boards(task: Task, boards: Sequence[Board]) -> None:
    """Nothing is logged before the close, and no row twice."""
    if not task.closed:
        return
    with tracking(Destination.of(task.folder.workspace)) as tracker:
        for board in boards:
            for row in board.rows:
                said = (row.entry.name, board.key.metric, _metrics(row))
                identity = fingerprint(board.key.signature, *said)
                tracker.log(identity, partial(_contents, identity, task, board, row))


def _metrics(row: Row) -> dict[str, float]:
    result = row.result
    metrics: dict[str, float] = {metric: getattr(result, metric) for metric in METRICS}
    if bounds := result.intervals[result.metric]:
        metrics[f"{result.metric}_low"], metrics[f"{result.metric}_high"] = bounds
    return metrics | {"rank": row.standing.rank}


def _contents(identity: str, task: Task, board: Board, row: Row) -> RunContents:
    signature, filed = board.key.signature, task.facts[-1].filed
    return RunContents(
        id=identity,
        experiment=f"tasks/{task.name}/{board.name}",
        name=row.entry.name,
        started=filed,
        finished=filed,
        parameters={
            "team": row.entry.name,
            "metric": task.rules.metric,
            "counted": task.rules.counted,
        },
        metrics=_metrics(row),
        tags={
            "mlflow.source.name": "deceptbench",
            "deceptbench.signature": signature,
            "deceptbench.task": task.name,
        },
        dataset={
            "name": f"{task.name}/{board.name}",
            "digest": digest(signature, 8),
            "source_type": "deceptbench",
            "source": json.dumps({"signature": signature}),
            "profile": json.dumps({"num_rows": row.result.n}),
        },
        files={},
    )
