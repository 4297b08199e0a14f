"""`deceptbench datasets list` and `show`."""

import typer

from deceptbench.base.escaping import one_line
from deceptbench.cli.datasets.arguments import Name, Names
from deceptbench.cli.datasets.wording import card_facts, print_facts, shown_name
from deceptbench.cli.options import Json, workspace
from deceptbench.cli.output import print_json


def list_(context: typer.Context, names: Names = None, json: Json = False) -> None:
    """List datasets, and whether their texts are here.

    Example: deceptbench datasets list core
    """
    from tabulate import tabulate

    from deceptbench.api.datasets import list_datasets

    found = list_datasets(names or "all", workspace=workspace(context))
    if json:
        print_json({"datasets": [info.to_json() for info in found]})
        return
    rows = [
        (
            shown_name(info),
            one_line(info.card.language),
            f"{sum(info.counts.values()):,}",
            ", ".join(info.card.suites),
            "here" if info.texts_here else "fetch" if info.card.source.downloads else "import",
            one_line(info.card.title) + ("" if info.card.reader.checked else " (reader unchecked)"),
        )
        for info in found
    ]
    titles = ["dataset", "language", "texts", "suites", "status", "title"]
    print(tabulate(rows, titles, colalign=["left", "left", "right"], disable_numparse=True))


def show(context: typer.Context, name: Name, json: Json = False) -> None:
    """Show a dataset's card, with counts, tokens and types.

    Example: deceptbench datasets show opspam
    """
    from deceptbench.api.datasets import describe_dataset

    info = describe_dataset(name, workspace=workspace(context))
    if json:
        print_json(info.to_json())
        return
    print(one_line(f"{shown_name(info)}: {info.card.title}"), end="\n\n")
    print_facts(card_facts(info))
