"""Arguments that several `datasets` commands take."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Argument(help="A dataset.")]
Names = Annotated[list[str] | None, typer.Argument(help="Names, globs or suites.")]
