"""A benchmark and leaderboard harness for deception detection in text.

The names in `__all__` are the public interface. Each is imported when it is first used, so that
`import deceptbench` and the command line start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from deceptbench.base.version import __version__

if TYPE_CHECKING:
    from deceptbench.api.boards import leaderboard as leaderboard
    from deceptbench.api.boards import stale_leaderboards as stale_leaderboards
    from deceptbench.api.boards import write_leaderboards as write_leaderboards
    from deceptbench.api.datasets import describe_dataset as describe_dataset
    from deceptbench.api.datasets import fetch_datasets as fetch_datasets
    from deceptbench.api.datasets import import_dataset as import_dataset
    from deceptbench.api.datasets import list_datasets as list_datasets
    from deceptbench.api.hugging_face import load_dataset as load_dataset
    from deceptbench.api.run import run as run
    from deceptbench.api.score import ScoredRun as ScoredRun
    from deceptbench.api.score import score as score
    from deceptbench.api.systems import list_systems as list_systems
    from deceptbench.base.errors import DeceptbenchError as DeceptbenchError
    from deceptbench.base.errors import InputError as InputError
    from deceptbench.base.errors import NotApplicableError as NotApplicableError
    from deceptbench.base.errors import UnavailableError as UnavailableError
    from deceptbench.reports.board import Board as Board
    from deceptbench.scoring.columns import FileOptions as FileOptions
    from deceptbench.scoring.result import Result as Result
    from deceptbench.systems.system import System as System

_PUBLIC = {
    "api.boards": ("leaderboard", "stale_leaderboards", "write_leaderboards"),
    "api.datasets": ("describe_dataset", "fetch_datasets", "import_dataset", "list_datasets"),
    "api.hugging_face": ("load_dataset",),
    "api.run": ("run",),
    "api.score": ("ScoredRun", "score"),
    "api.systems": ("list_systems",),
    "base.errors": ("DeceptbenchError", "InputError", "NotApplicableError", "UnavailableError"),
    "reports.board": ("Board",),
    "scoring.columns": ("FileOptions",),
    "scoring.result": ("Result",),
    "systems.system": ("System",),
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
