"""Boards from the records in a workspace."""

from collections.abc import Iterable
from pathlib import Path

from deceptbench.base.progress import notice
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.catalog import Catalog
from deceptbench.reports.board import Board
from deceptbench.reports.dataset_board import dataset_board
from deceptbench.reports.folder import changes, write_boards
from deceptbench.results.store import RecordStore


def leaderboard(
    datasets: str | Iterable[str] | None = None, *, workspace: PathLike | None = None
) -> list[Board]:
    """The boards of these datasets (names, globs or suites), or of all that have records.

    It needs no texts and writes nothing.
    """
    place = Workspace.at(workspace)
    catalog, store = Catalog(place), RecordStore(place)
    if not datasets:
        return all_boards(catalog, store)
    cards = catalog.select(datasets)
    if len(cards) == 1:
        return [dataset_board(catalog.dataset(cards[0].name), store)]
    return [dataset_board(found, store) for card in cards if (found := catalog.find(card.name))]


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
        with store.workspace.lock("leaderboards"):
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
