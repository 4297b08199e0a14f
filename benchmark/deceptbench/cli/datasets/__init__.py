"""`deceptbench datasets`."""

import typer

from deceptbench.cli.datasets import add, describe, export, obtain

app = typer.Typer(
    no_args_is_help=True, help="Cards and corpora.\n\nExample: deceptbench datasets show opspam"
)
app.command("list")(describe.list_)
app.command()(describe.show)
app.command()(obtain.fetch)
app.command("import")(obtain.import_)
app.command()(add.add)
app.command()(export.export)
