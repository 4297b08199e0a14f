"""The `Example:` of each command's help."""

import re

from typer.main import get_command

from deceptbench.cli.app import app


def _examples(command, path=()):
    found = re.search(r"Example: (.*)", command.help)
    yield " ".join(path), found[1] if found else ""
    for name, inner in getattr(command, "commands", {}).items():
        yield from _examples(inner, (*path, name))


EXAMPLES = dict(_examples(get_command(app)))
"""By the command's name, such as `task new`."""
