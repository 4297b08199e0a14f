"""`deceptbench systems`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from deceptbench.cli.options import Json, print_json

if TYPE_CHECKING:
    from deceptbench.systems.system import System

app = typer.Typer(
    no_args_is_help=True, help="The registered systems.\n\nExample: deceptbench systems list"
)


@app.command("list")
def list_(
    names: Annotated[list[str] | None, typer.Argument(help="Names, globs or suites.")] = None,
    json: Json = False,
) -> None:
    """List systems with their suites.

    Example: deceptbench systems list core
    """
    from tabulate import tabulate

    from deceptbench.api.systems import list_systems

    systems = list_systems(names or "all")
    if json:
        print_json({"systems": [_fields(system) for system in systems]})
    else:
        rows = [(system.name, ", ".join(system.suites), system.description) for system in systems]
        print(tabulate(rows, ["system", "suites", "description"], disable_numparse=True))


@app.command()
def show(name: Annotated[str, typer.Argument(help="A system.")], json: Json = False) -> None:
    """Show a system's revision and parameters.

    Example: deceptbench systems show nb-topics-onehot
    """
    from deceptbench.api.systems import list_systems

    systems = list_systems(name)
    if json:
        print_json(_fields(systems[0]) if len(systems) == 1 else [*map(_fields, systems)])
        return
    for system in systems:
        print(f"{system.name}: {system.description}")
        print(f"  suites: {', '.join(system.suites)}")
        print(f"  revision: {system.revision} (version {system.version})")
        for parameter, value in system.parameters.items():
            print(f"  {parameter} = {value!r}")


def _fields(system: "System") -> dict[str, Any]:
    names = ("name", "description", "suites", "version", "revision")
    return {name: getattr(system, name) for name in names} | {"parameters": dict(system.parameters)}
