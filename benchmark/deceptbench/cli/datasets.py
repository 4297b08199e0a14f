"""`deceptbench datasets`."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from deceptbench.base.escaping import one_line
from deceptbench.base.progress import notice
from deceptbench.cli.options import (
    Delimiter,
    Encoding,
    Json,
    Meanings,
    pairs,
    print_json,
    workspace,
)

if TYPE_CHECKING:
    from deceptbench.api.datasets import DatasetInfo

app = typer.Typer(
    no_args_is_help=True, help="Cards and corpora.\n\nExample: deceptbench datasets show opspam"
)

Name = Annotated[str, typer.Argument(help="A dataset.")]
Names = Annotated[list[str] | None, typer.Argument(help="Names, globs or suites.")]
_SPLITS = {
    "five-folds": "five fixed, stratified folds",
    "authors-folds": "its authors' folds",
    "holdout": "its authors' split",
}


@app.command("list")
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
            _name(info),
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


@app.command()
def show(context: typer.Context, name: Name, json: Json = False) -> None:
    """Show a dataset's card, with counts, tokens and types.

    Example: deceptbench datasets show opspam
    """
    from deceptbench.api.datasets import describe_dataset

    info = describe_dataset(name, workspace=workspace(context))
    if json:
        print_json(info.to_json())
        return
    print(one_line(f"{_name(info)}: {info.card.title}"), end="\n\n")
    for title, values in _facts(info).items():
        for place, value in enumerate(filter(None, values)):
            start, rest = f"{'' if place else title:<12}", " " * 14
            wrapping = {"break_long_words": False, "break_on_hyphens": False}
            print(
                fill(one_line(value), 100, initial_indent=start, subsequent_indent=rest, **wrapping)
            )


@app.command()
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
        print("\n".join(map(_ready, fetched.datasets)))
    for reason in fetched.unavailable.values():
        notice(reason)


@app.command("import")
def import_(
    context: typer.Context,
    name: Name,
    path: Annotated[Path, typer.Argument(help="The corpus's archive or folder, or a table.")],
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
        path,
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
        print(_ready(info))


def _name(info: "DatasetInfo") -> str:
    return info.card.name + (" (demo)" if info.card.demo else "")


def _counts(counts: dict[str, int]) -> str:
    each = ", ".join(f"{n:,} {one_line(label)}" for label, n in counts.items())
    return f"{sum(counts.values()):,} texts ({each})"


def _ready(info: "DatasetInfo") -> str:
    return f"{_name(info)} is ready: {_counts(info.counts)}. Signature: {info.signature}"


def _facts(info: "DatasetInfo") -> dict[str, list[str | None]]:
    from deceptbench.scoring.metrics import METRIC_NAMES

    card, protocol, texts = info.card, info.card.protocol, sum(info.counts.values())
    size = "Counted at the first import."
    if info.tokens is not None:
        size = (
            f"{info.tokens:,} tokens, {info.types:,} types, {info.tokens / texts:.0f} tokens a text"
        )
    grouping = f"grouped by {protocol.group or 'duplicate text'}"
    groups = f" ({info.groups:,} groups)" if info.groups else ""
    checked = "Checked" if card.reader.checked else "UNCHECKED: it has never been run"
    return {
        "About": [card.description],
        "Language": [card.language],
        "Lies": [card.elicitation],
        "Texts": [_counts(info.counts) + ("" if info.signature else ", as published")],
        "Words": [size],
        "Protocol": [
            f"{_SPLITS[protocol.splits]}, {grouping}{groups}; "
            f"ranked by {METRIC_NAMES[protocol.metric]}"
        ],
        "Folds": [f"{fold}: {_counts(counts)}" for fold, counts in (info.folds or {}).items()],
        "Signature": [info.signature],
        "Caveats": list(card.caveats),
        "Reader": [f"{checked} on this corpus's complete files."],
        "Source": [card.source.page],
        "Terms": [card.source.terms],
        "Cite": [card.source.citation],
        "Published": [f"{p.accuracy}% accuracy: {p.system} ({p.citation})" for p in card.published],
        "Here": [info.how_to_get or "The texts are on this machine."],
    }
