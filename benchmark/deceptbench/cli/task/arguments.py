"""Arguments that the task commands share."""

from typing import Annotated

import typer

TaskName = Annotated[str, typer.Argument(metavar="TASK", help="The task's name.")]
Subtask = Annotated[str | None, typer.Option(metavar="NAME", help="Default: told from the ids.")]
Private = Annotated[bool, typer.Option("--private", help="Show final scores before the close.")]
