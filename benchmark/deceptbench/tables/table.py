"""A user's file as columns of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from deceptbench.base.errors import InputError
from deceptbench.tables.arrays import Indices, Strings


def column_key(name: str) -> str:
    """A column's name without what people vary: case, padding and the marks between words."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of equal width. Every cell is text as the file has it; a missing one is empty."""

    name: str
    columns: tuple[Strings, ...]
    header: tuple[str, ...] | None
    lines: Indices
    encoding: str | None = None
    """The encoding, if it was guessed and is not UTF-8."""

    def __len__(self) -> int:
        return len(self.lines)

    def line(self, row: int) -> int:
        """Where a row begins, from 1: its line, its row in a sheet, or its place in a JSON list."""
        return int(self.lines[row])

    def column(self, name: str) -> list[str]:
        """The cells of the column with this name, or this number from 1."""
        cells: list[str] = self.columns[self.index(name)].to_pylist()
        return cells

    def index(self, name: str) -> int:
        """The place, from 0, of the column with this name, or this number from 1."""
        for same in (str.strip, lambda text: text.strip().casefold(), column_key):
            found = [k for k, own in enumerate(self.header or ()) if same(own) == same(name) != ""]
            if len(found) == 1:
                return found[0]
            if found:
                raise InputError(
                    f"{self.name} has {len(found)} columns named {name!r}. "
                    f"Give the number of one: {' or '.join(str(k + 1) for k in found)}."
                )
        if re.fullmatch(r"[0-9]{1,9}", name.strip()) and 1 <= int(name) <= len(self.columns):
            return int(name) - 1
        raise InputError(
            f"{self.name} has no column {name!r}. Give the name or number of one of: "
            f"{self.titles(range(len(self.columns)))}."
        )

    def title(self, column: int) -> str:
        """How a message calls a column."""
        if self.header and self.header[column]:
            return quoted(self.header[column])
        return f"column {column + 1}"

    def titles(self, columns: Sequence[int]) -> str:
        """Columns listed for a message; an unnamed one is shown by its first cell."""
        shown = [
            self.title(k)
            if (self.header and self.header[k]) or not len(self)
            else f"{self.title(k)} ({quoted(self.columns[k][0].as_py())}, ...)"
            for k in columns[:20]
        ]
        return ", ".join(shown) + (", ..." if len(columns) > 20 else "")


def quoted(cell: str) -> str:
    """A cell for a message: short, on one line, and with no control character."""
    return repr(cell if len(cell) <= 48 else cell[:45] + "...")


def listed(cells: Sequence[str], most: int = 5, last: str = ", ") -> str:
    """The first few of some cells, for a message."""
    shown = [quoted(cell) for cell in cells[:most]]
    if len(cells) > most:
        return ", ".join([*shown, "..."])
    return last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
