"""Final boards in MLflow: a run per row, with scores and neither predictions nor gold."""

import json
from collections.abc import Sequence
from functools import partial

from deceptbench.base.hashing import digest, fingerprint
from deceptbench.reports.board import Board, Row
from deceptbench.tasks.task import Task
from deceptbench.tracking.contents import RunContents, pooled_metrics
from deceptbench.tracking.destination import Destination
from deceptbench.tracking.tracker import tracking


def log_boards(task: Task, boards: Sequence[Board]) -> None:
    """Nothing is logged before the close, and a revised board's runs replace the old ones.

    The caller holds the task's lock, so that a slower command cannot log an older board.
    """
    if not task.closed:
        return
    with tracking(Destination.of(task.folder.workspace)) as tracker:
        for board in boards:
            # A withdrawal changes ranks and not the gold, yet must replace the runs as well.
            rows = [(row.entry.name, _metrics(row)) for row in board.rows]
            signature = f"{board.key.signature}+rows:{fingerprint(rows, length=8)}"
            for row in board.rows:
                identity = fingerprint(task.name, board.name, row.entry.name)
                tracker.log(identity, signature, partial(_contents, identity, signature, task, row))


def _metrics(row: Row) -> dict[str, float]:
    return pooled_metrics(row.result) | {"rank": row.standing.rank}


def _contents(identity: str, signature: str, task: Task, row: Row) -> RunContents:
    board, filed = f"{task.name}/{row.result.dataset}", task.facts[-1].filed
    return RunContents(
        id=identity,
        experiment=f"tasks/{board}",
        name=row.entry.name,
        started=filed,
        finished=filed,
        parameters={
            "team": row.entry.name,
            "metric": task.rules.metric,
            "counted": task.rules.counted,
        },
        metrics=_metrics(row),
        tags={"mlflow.source.name": "deceptbench", "deceptbench.task": task.name},
        dataset={
            "name": board,
            "digest": digest(row.result.signature, 8),
            "source_type": "deceptbench",
            "source": json.dumps({"signature": row.result.signature}),
            "profile": json.dumps({"num_rows": row.result.n}),
        },
        files={},
        signature=signature,
    )
