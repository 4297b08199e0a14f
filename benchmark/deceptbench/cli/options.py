"""Options and output that several commands share."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, cast

import typer

from deceptbench.api.reference import reference_workspace
from deceptbench.base.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Worker processes. Default: all cores.")
]
Encoding = Annotated[str | None, typer.Option(help="Such as utf-8 or cp1251. Default: detected.")]
Delimiter = Annotated[str | None, typer.Option(help="Between a table's cells. Default: detected.")]
Meanings = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="VALUE=LABEL", help="What a value means, as in 0=deceptive."),
]
Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="Its name, or number from 1.")]
NoGroup = Annotated[bool, typer.Option("--no-group", help="Use no column as groups.")]
Reference = Annotated[
    bool, typer.Option("--reference", help="Use the results that come with deceptbench.")
]


class Invalid(StrEnum):
    refuse = "refuse"
    wrong = "wrong"


def workspace(context: typer.Context, *, reference: bool = False) -> Path | None:
    """The folder given with `--workspace`, or that of the shipped results."""
    return reference_workspace() if reference else cast(Path | None, context.obj)


def pairs(given: Iterable[str] | None, option: str) -> dict[str, str]:
    """`a=b` values of a repeatable option, which may also be joined by commas."""
    found = {}
    for pair in (part for each in given or () for part in each.split(",")):
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, and {pair!r} has no `=`.")
        found[name.strip()] = value.strip()
    return found


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


def relative(path: Path) -> Path:
    """A path as short as it can be typed from here."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
