"""A benchmark and leaderboard harness for deception detection in text.

The names in `__all__` are the public interface. Each is imported when it is first used, so that
`import deceptbench` and the command line start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deceptbench.base.version import __version__

if TYPE_CHECKING:
    from deceptbench.api.add import Added as Added
    from deceptbench.api.add import add_dataset as add_dataset
    from deceptbench.api.audit import audit as audit
    from deceptbench.api.boards import leaderboard as leaderboard
    from deceptbench.api.boards import overall_board as overall_board
    from deceptbench.api.boards import scores_by as scores_by
    from deceptbench.api.boards import stale_leaderboards as stale_leaderboards
    from deceptbench.api.boards import wide_table as wide_table
    from deceptbench.api.boards import write_leaderboards as write_leaderboards
    from deceptbench.api.cache import CacheUsage as CacheUsage
    from deceptbench.api.cache import cache_usage as cache_usage
    from deceptbench.api.cache import clear_cache as clear_cache
    from deceptbench.api.compare import compare as compare
    from deceptbench.api.datasets import DatasetInfo as DatasetInfo
    from deceptbench.api.datasets import describe_dataset as describe_dataset
    from deceptbench.api.datasets import fetch_datasets as fetch_datasets
    from deceptbench.api.datasets import import_dataset as import_dataset
    from deceptbench.api.datasets import list_datasets as list_datasets
    from deceptbench.api.export import Exported as Exported
    from deceptbench.api.export import export_dataset as export_dataset
    from deceptbench.api.history import History as History
    from deceptbench.api.history import history as history
    from deceptbench.api.hugging_face import load_dataset as load_dataset
    from deceptbench.api.mlflow import mlflow_pull as mlflow_pull
    from deceptbench.api.mlflow import mlflow_push as mlflow_push
    from deceptbench.api.mlflow import mlflow_ui as mlflow_ui
    from deceptbench.api.reference import reference_workspace as reference_workspace
    from deceptbench.api.reproduce import reproduce as reproduce
    from deceptbench.api.run import RunReport as RunReport
    from deceptbench.api.run import run as run
    from deceptbench.api.score import ScoredRun as ScoredRun
    from deceptbench.api.score import score as score
    from deceptbench.api.site import write_site as write_site
    from deceptbench.api.studies import study_curve as study_curve
    from deceptbench.api.studies import study_features as study_features
    from deceptbench.api.studies import study_sweep as study_sweep
    from deceptbench.api.studies import study_transfer as study_transfer
    from deceptbench.api.submit import Submitted as Submitted
    from deceptbench.api.submit import submit as submit
    from deceptbench.api.systems import check_systems as check_systems
    from deceptbench.api.systems import list_systems as list_systems
    from deceptbench.api.task_runs import submit_to_task as submit_to_task
    from deceptbench.api.task_runs import task_status as task_status
    from deceptbench.api.task_runs import withdraw_run as withdraw_run
    from deceptbench.api.task_setup import new_task as new_task
    from deceptbench.api.task_setup import write_codabench as write_codabench
    from deceptbench.api.task_setup import write_kit as write_kit
    from deceptbench.api.task_validation import validate as validate
    from deceptbench.api.tasks import amend_task as amend_task
    from deceptbench.api.tasks import close_task as close_task
    from deceptbench.api.tasks import explain_team as explain_team
    from deceptbench.api.tasks import task_boards as task_boards
    from deceptbench.base.errors import DeceptbenchError as DeceptbenchError
    from deceptbench.base.errors import InputError as InputError
    from deceptbench.base.errors import NotApplicableError as NotApplicableError
    from deceptbench.base.errors import UnavailableError as UnavailableError
    from deceptbench.harness.command import Command as Command
    from deceptbench.reports.board import Board as Board
    from deceptbench.reports.comparison import Comparison as Comparison
    from deceptbench.scoring.columns import FileOptions as FileOptions
    from deceptbench.scoring.result import Result as Result
    from deceptbench.studies.audit.report import Audit as Audit
    from deceptbench.studies.output import Study as Study
    from deceptbench.systems.declaration import system as system
    from deceptbench.systems.system import System as System
    from deceptbench.tasks.preparing import SubtaskFiles as SubtaskFiles
    from deceptbench.tasks.sources import SourceOptions as SourceOptions
    from deceptbench.tracking.connection import TrackingError as TrackingError

_PUBLIC = {
    "api.add": ("Added", "add_dataset"),
    "api.audit": ("audit",),
    "api.boards": (
        "leaderboard",
        "overall_board",
        "scores_by",
        "stale_leaderboards",
        "wide_table",
        "write_leaderboards",
    ),
    "api.cache": ("CacheUsage", "cache_usage", "clear_cache"),
    "api.compare": ("compare",),
    "api.datasets": (
        "DatasetInfo",
        "describe_dataset",
        "fetch_datasets",
        "import_dataset",
        "list_datasets",
    ),
    "api.export": ("Exported", "export_dataset"),
    "api.history": ("History", "history"),
    "api.hugging_face": ("load_dataset",),
    "api.mlflow": ("mlflow_pull", "mlflow_push", "mlflow_ui"),
    "api.reference": ("reference_workspace",),
    "api.reproduce": ("reproduce",),
    "api.run": ("RunReport", "run"),
    "api.score": ("ScoredRun", "score"),
    "api.site": ("write_site",),
    "api.studies": ("study_curve", "study_features", "study_sweep", "study_transfer"),
    "api.submit": ("Submitted", "submit"),
    "api.systems": ("check_systems", "list_systems"),
    "api.task_runs": ("submit_to_task", "task_status", "withdraw_run"),
    "tasks.preparing": ("SubtaskFiles",),
    "api.task_setup": ("new_task", "write_codabench", "write_kit"),
    "api.task_validation": ("validate",),
    "api.tasks": ("amend_task", "close_task", "explain_team", "task_boards"),
    "base.errors": ("DeceptbenchError", "InputError", "NotApplicableError", "UnavailableError"),
    "harness.command": ("Command",),
    "reports.board": ("Board",),
    "reports.comparison": ("Comparison",),
    "scoring.columns": ("FileOptions",),
    "scoring.result": ("Result",),
    "studies.audit.report": ("Audit",),
    "studies.output": ("Study",),
    "systems.declaration": ("system",),
    "systems.system": ("System",),
    "tasks.sources": ("SourceOptions",),
    "tracking.connection": ("TrackingError",),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = ["__version__", *sorted(_HOMES)]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker should still report a mistyped name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'deceptbench' has no attribute {name!r}")
        return getattr(import_module(f"deceptbench.{_HOMES[name]}"), name)
