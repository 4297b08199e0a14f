"""What every kind of source becomes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deceptbench.tables.arrays import strings
from deceptbench.tables.table import Table

FILE = "file"
"""The column that holds the name of each row's file, without its suffix."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table with a row per text."""

    table: Table
    part: str | None = None
    """Its part of an official split, where its name says so."""
    stem: str = ""
    files: tuple[str, ...] = ()
    """For folders of texts: each row's file."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of_files(
        cls, name: str, files: list[str], columns: dict[str, list[str]], notes: list[str]
    ) -> Self:
        cells = tuple(map(strings, columns.values()))
        table = Table(name, cells, tuple(columns), np.ones(len(files), np.int32))
        return cls(table, files=tuple(files), notes=tuple(notes))

    def column(self, name: str) -> list[str]:
        if self._is_stem(name):
            return [self.stem] * len(self.table)
        return self.table.column(name)

    def heading(self, name: str) -> str:
        """The column that a user named or numbered, as the table calls it."""
        if self._is_stem(name):
            return FILE
        place = self.table.index(name)
        titles = [title.strip() for title in self.table.header or ()]
        is_named = titles and titles[place] and titles.count(titles[place]) == 1
        return titles[place] if is_named else str(place + 1)

    def where(self, row: int) -> str:
        return self.files[row] if self.files else f"{self.table.name}, line {self.table.line(row)}"

    def _is_stem(self, name: str) -> bool:
        header = [title.strip().casefold() for title in self.table.header or ()]
        return name == FILE and FILE not in header
