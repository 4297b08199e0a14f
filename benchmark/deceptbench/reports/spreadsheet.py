"""Reports as CSV."""

import csv
import io
from collections.abc import Sequence

from deceptbench.base.escaping import spreadsheet
from deceptbench.reports.report import Flat


def csv_text(rows: Sequence[Flat]) -> str:
    """Boards with other labels have other columns; a row leaves those that it lacks empty."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(map(spreadsheet, names))
    for row in rows:
        line = map(row.get, names)
        table.writerow(spreadsheet(cell) if isinstance(cell, str) else cell for cell in line)
    return text.getvalue()
