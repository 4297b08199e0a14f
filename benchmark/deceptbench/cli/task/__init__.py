"""`deceptbench task`."""

import typer

from deceptbench.cli.task import results, runs, setup

app = typer.Typer(
    no_args_is_help=True,
    help="Run a shared task from one folder.\n\nExample: deceptbench task status apda",
)
app.command()(setup.new)
app.command()(setup.kit)
app.command()(runs.submit)
app.command()(runs.withdraw)
app.command()(runs.status)
app.command()(results.close)
app.command()(results.amend)
app.command()(results.explain)
app.command()(setup.codabench)
