"""`deceptbench task`."""

import typer

from deceptbench.cli import task_results, task_runs, task_setup

app = typer.Typer(
    no_args_is_help=True,
    help="Run a shared task from one folder.\n\nExample: deceptbench task status apda",
)
app.command()(task_setup.new)
app.command()(task_setup.kit)
app.command()(task_runs.submit)
app.command()(task_runs.withdraw)
app.command()(task_runs.status)
app.command()(task_results.close)
app.command()(task_results.amend)
app.command()(task_results.explain)
app.command()(task_setup.codabench)
