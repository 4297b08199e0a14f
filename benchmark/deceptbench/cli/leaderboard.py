"""`deceptbench leaderboard`."""

from enum import StrEnum
from typing import Annotated

import typer

from deceptbench.base.progress import notice
from deceptbench.cli.options import Json, print_json, relative, workspace


class Format(StrEnum):
    table = "table"
    markdown = "markdown"


def leaderboard(
    context: typer.Context,
    datasets: Annotated[
        list[str] | None,
        typer.Argument(help="Names, globs or suites. Default: all that have records."),
    ] = None,
    format: Annotated[Format, typer.Option(help="How to print the boards.")] = Format.table,
    write: Annotated[bool, typer.Option("--write", help="Update leaderboards/.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Only check leaderboards/; exit with 1 if it is stale.")
    ] = False,
    json: Json = False,
) -> None:
    """Show boards, computed from the records.

    Example: deceptbench leaderboard opspam --format markdown
    """
    from deceptbench.api import boards as api
    from deceptbench.reports.markdown import board_markdown

    folder = workspace(context)
    if check:
        stale = api.stale_leaderboards(workspace=folder)
        for path in stale:
            notice(f"{relative(path)} is stale. Run `deceptbench leaderboard --write`.")
        if json:
            print_json({"stale": stale})
        raise typer.Exit(1 if stale else 0)
    if write:
        api.write_leaderboards(workspace=folder)
    boards = api.leaderboard(datasets, workspace=folder)
    if json:
        print_json({"results": [result for board in boards for result in board.to_json()]})
    elif not boards:
        notice("This workspace has no records yet. `deceptbench run` makes some.")
    else:
        print("\n\n\n".join(map(board_markdown if format == Format.markdown else str, boards)))
