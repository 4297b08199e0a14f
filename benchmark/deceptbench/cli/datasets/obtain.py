"""`deceptbench datasets fetch` and `import`."""

from typing import Annotated

import typer

from deceptbench.base.progress import notice
from deceptbench.cli.datasets.arguments import Name, Names
from deceptbench.cli.datasets.wording import ready
from deceptbench.cli.options import Delimiter, Encoding, Json, Meanings, pairs, workspace
from deceptbench.cli.output import print_json


def fetch(context: typer.Context, names: Names = None, json: Json = False) -> None:
    """Download and verify texts. Default: the core suite.

    Example: deceptbench datasets fetch opspam 'maide-up-*'
    """
    from deceptbench.api.datasets import fetch_datasets

    fetched = fetch_datasets(names or "core", workspace=workspace(context))
    if json:
        datasets = [info.to_json() for info in fetched.datasets]
        print_json({"datasets": datasets, "unavailable": fetched.unavailable})
    else:
        print("\n".join(map(ready, fetched.datasets)))
    for reason in fetched.unavailable.values():
        notice(reason)


def import_(
    context: typer.Context,
    name: Name,
    paths: Annotated[list[str], typer.Argument(help="The corpus's archive or folder, or a table.")],
    text: Annotated[str | None, typer.Option(metavar="COLUMN", help="A table's texts.")] = None,
    label: Annotated[str | None, typer.Option(metavar="COLUMN", help="Its labels.")] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its authors or reviewers.")
    ] = None,
    meanings: Meanings = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    json: Json = False,
) -> None:
    """Verify and store a corpus that you obtained yourself.

    Example: deceptbench datasets import apda-news ~/Downloads/apda
    """
    from deceptbench.api.datasets import import_dataset

    info = import_dataset(
        name,
        paths,
        text=text,
        label=label,
        group=group,
        meanings=pairs(meanings, "--map"),
        encoding=encoding,
        delimiter=delimiter,
        workspace=workspace(context),
    )
    if json:
        print_json(info.to_json())
    else:
        print(ready(info))
