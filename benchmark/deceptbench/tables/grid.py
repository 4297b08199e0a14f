"""A file's cells as they stand, before titles, comments and the header are told from the data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from deceptbench.tables.arrays import Indices, Strings, strings, take
from deceptbench.tables.limits import check_bytes, check_lines, check_shape

_CELLS_PER_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows of any width: row r is `cells[starts[r] : starts[r + 1]]`, and has at least one cell."""

    cells: Strings
    starts: Indices
    lines: Indices

    @cached_property
    def widths(self) -> Indices:
        return np.diff(self.starts)

    def row(self, row: int) -> list[str]:
        cells: list[str] = self.cells[self.starts[row] : self.starts[row + 1]].to_pylist()
        return cells

    def column(self, column: int, rows: Indices) -> Strings:
        """One cell of each of `rows`; empty where the row is too short."""
        present = self.widths[rows] > column
        if present.all():
            return take(self.cells, self.starts[rows] + column)
        found = take(self.cells, self.starts[rows[present]] + column)
        places = np.where(present, np.cumsum(present), 0)
        return take(pa.concat_arrays([strings([""]), found]), places)


def gather(rows: Iterable[tuple[int, Sequence[str]]], name: str) -> Grid:
    """A grid from numbered rows, which are given up as soon as they pass a limit."""
    batch: list[str] = []
    batches, starts, lines, size = [], [0], [], 0
    for line, row in rows:
        if not row:
            continue
        batch.extend(row)
        starts.append(starts[-1] + len(row))
        lines.append(line)
        size += sum(map(len, row))
        if len(batch) >= _CELLS_PER_BATCH or size >= 2**24:
            batches.append(strings(batch))
            batch, size = [], 0
            check_bytes(sum(done.buffers()[2].size for done in batches), name)
            check_lines(len(lines), name)
            check_shape(name, cells=starts[-1])
    cells = pa.concat_arrays([*batches, strings(batch)])
    return Grid(cells, np.array(starts, np.int32), np.array(lines, np.int32))
