"""Boards from the records in a workspace."""

from collections.abc import Iterable
from pathlib import Path

from deceptbench.base.errors import InputError
from deceptbench.base.progress import notice
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.catalog import Catalog
from deceptbench.reports.board import Board
from deceptbench.reports.breakdown import Breakdown, breakdowns
from deceptbench.reports.dataset_board import dataset_board
from deceptbench.reports.folder import changes, write_boards
from deceptbench.reports.overall import Overall, default_overall, named_overall
from deceptbench.reports.wide import Wide, wide
from deceptbench.results.store import RecordStore

Datasets = str | Iterable[str] | None


def leaderboard(
    datasets: Datasets = None, *, task: str | None = None, workspace: PathLike | None = None
) -> list[Board]:
    """The boards of these datasets (names, globs or suites), of a task, or of all with records.

    It needs no texts and writes nothing.
    """
    if task is not None:
        if datasets:
            raise InputError("A task has its own boards. Name datasets or a task, not both.")
        from deceptbench.api.task_results import task_boards

        return task_boards(task, workspace=workspace)
    place = Workspace.at(workspace)
    catalog, store = Catalog(place), RecordStore(place)
    if not datasets:
        return all_boards(catalog, store)
    cards = catalog.select(datasets)
    if len(cards) == 1:
        return [dataset_board(catalog.dataset(cards[0].name), store)]
    return [dataset_board(found, store) for card in cards if (found := catalog.find(card.name))]


def overall_board(datasets: Datasets = None, *, workspace: PathLike | None = None) -> Overall:
    """The mean over datasets, for the systems with a result on each. A demo never counts.

    By default the datasets are those on which the most results can be compared.
    """
    found = _overall(_with_results(datasets, None, workspace), named=bool(datasets))
    if found is None:
        raise InputError(
            "An overall board needs a system with results on two datasets, demos aside. "
            "`deceptbench run` makes some."
        )
    return found


def wide_table(
    datasets: Datasets = None,
    *,
    against: str | None = None,
    task: str | None = None,
    demos: bool = False,
    workspace: PathLike | None = None,
) -> Wide:
    """Systems by datasets, with marks for those that are significantly unlike `against`.

    It is meant for a paper, so a demo stands beside real datasets only with `demos`.
    """
    boards = _with_results(datasets, task, workspace)
    boards = [board for board in boards if demos or not board.demo] or boards
    # A task's own rules say how its boards add up.
    return wide(boards, None if task else _overall(boards, named=bool(datasets)), against)


def scores_by(
    attribute: str, datasets: Datasets = None, *, workspace: PathLike | None = None
) -> list[Breakdown]:
    """Scores for each value of an attribute, on those of the datasets that have it.

    Besides the attributes on its card, every dataset has `length`, and `fold` if it has folds.
    """
    return breakdowns(_with_results(datasets, None, workspace), attribute)


def _with_results(datasets: Datasets, task: str | None, workspace: PathLike | None) -> list[Board]:
    boards = [each for each in leaderboard(datasets, task=task, workspace=workspace) if each.rows]
    if not boards:
        remedy = "`deceptbench task status` says why" if task else "`deceptbench run` makes some"
        raise InputError(f"There are no results to show. {remedy}.")
    return boards


def _overall(boards: list[Board], *, named: bool) -> Overall | None:
    return named_overall(boards) if named else default_overall(boards)


def write_leaderboards(*, workspace: PathLike | None = None) -> list[Board]:
    """Bring `leaderboards/` up to date, and return its boards."""
    place = Workspace.at(workspace)
    return refresh(Catalog(place), RecordStore(place))


def stale_leaderboards(*, workspace: PathLike | None = None) -> list[Path]:
    """The pages in `leaderboards/` that the records would not give."""
    return sorted(changes(Workspace.at(workspace).leaderboards, leaderboard(workspace=workspace)))


def refresh(catalog: Catalog, store: RecordStore) -> list[Board]:
    folder = store.workspace.leaderboards
    boards = all_boards(catalog, store)
    if changes(folder, boards):
        # Read again under the lock, so that a slower command cannot write an older board.
        with store.workspace.writing(folder):
            boards = all_boards(catalog, store)
            write_boards(folder, boards)
    return boards


def all_boards(catalog: Catalog, store: RecordStore) -> list[Board]:
    recorded = store.datasets()
    found = [catalog.find(card.name) for card in catalog.cards() if card.name in recorded]
    boards = [dataset_board(dataset, store) for dataset in found if dataset]
    for name in sorted(set(recorded) - {board.name for board in boards}):
        notice(
            f"The records in {store.workspace.submissions / name} are on no board, because no "
            f"manifest of {name} is here. Restore datasets/{name}/, or import the corpus."
        )
    return boards
