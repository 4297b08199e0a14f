"""An MLflow client that is quiet, calls nobody unasked, and gives up on a dead server."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from deceptbench.tracking.destination import Destination, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
}
"""Each holds where the user has not set it, and only while we are connected."""


@contextmanager
def connect(destination: Destination) -> Iterator["MlflowClient"]:
    ours = {name: value for name, value in SETTINGS.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        from mlflow import MlflowClient

        for chatty in ("mlflow.store", "alembic"):
            logging.getLogger(chatty).setLevel(logging.ERROR)
        if destination.server is None:
            _prepare_database(destination)
        yield MlflowClient(destination.uri)
    finally:
        for name in ours:
            os.environ.pop(name, None)


def artifact_folder(destination: Destination) -> str | None:
    """Where a new experiment keeps its files. An MLflow server decides that itself."""
    if (destination.server or "").startswith(("http", "databricks")):
        return None
    return (destination.folder / "artifacts").as_uri()


def _prepare_database(destination: Destination) -> None:
    with destination.workspace.lock("mlflow-database"):
        if not destination.database.exists():
            destination.forget()
            _create(destination.database)
        _follow_move(destination.database, f"{artifact_folder(destination)}/")


def _create(database: Path) -> None:
    """Build it under another name: MLflow's own first use survives neither a kill nor a twin."""
    from mlflow.store.db.utils import _initialize_tables, create_sqlalchemy_engine

    database.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=database.parent, prefix="draft-") as folder:
        draft = Path(folder, database.name)
        engine = create_sqlalchemy_engine(sqlite_uri(draft))
        _initialize_tables(engine)
        engine.dispose()
        draft.replace(database)


def _follow_move(database: Path, artifacts: str) -> None:
    """MLflow stores absolute locations, which go stale when the workspace moves."""
    marker = "/.deceptbench/mlflow/artifacts/"
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, "
                f"instr({column}, :marker) + length(:marker)) "
                f"WHERE instr({column}, :marker) AND instr({column}, :new) != 1",
                {"new": artifacts, "marker": marker},
            )
