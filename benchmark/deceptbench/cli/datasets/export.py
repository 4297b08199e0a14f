"""`deceptbench datasets export`."""

from pathlib import Path
from typing import Annotated

import typer

from deceptbench.base.choices import ExportFormat
from deceptbench.base.paths import relative
from deceptbench.base.progress import notice
from deceptbench.cli.datasets.arguments import Name
from deceptbench.cli.options import Json, workspace
from deceptbench.cli.output import print_json


def export(
    context: typer.Context,
    name: Name,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Default: exports/NAME-FORMAT."),
    ] = None,
    format: Annotated[ExportFormat, typer.Option(help="hf is a Hugging Face dataset.")] = "jsonl",
    dev: Annotated[bool, typer.Option(help="Set a dev part aside.")] = True,
    json: Json = False,
) -> None:
    """Write train, dev and unlabelled test files for each fold.

    Example: deceptbench datasets export opspam --format csv --out opspam-folds
    """
    from tabulate import tabulate

    from deceptbench.api.export import export_dataset

    done = export_dataset(name, out, format=format, dev=dev, workspace=workspace(context))
    if json:
        print_json(done.to_json())
    else:
        rows = [(relative(done.folder / file), texts) for file, texts in done.files.items()]
        print(tabulate(rows, ["file", "texts"], intfmt=","), end="\n\n", flush=True)
    if done.cross_validated:
        notice("Train each fold on its own files alone: the other folds' hold its test labels.")
    notice(
        "Write `id` and `prediction` for each test file, then: "
        f"deceptbench submit FILE... -d {done.dataset} --name NAME"
    )
