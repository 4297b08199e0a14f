"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import openpyxl

from deceptbench.base.errors import InputError
from deceptbench.tables.archives import open_zip
from deceptbench.tables.grid import Grid, gather
from deceptbench.tables.limits import check_bytes, check_shape, too_many

_SHEET_ROWS = 2**20
_EXACT_DIGITS = 15
_TAGS_AT_ONCE = 2_000_000
_UNREAD = re.compile(r"calcChain|/(pivotCache|externalLinks|media)/")


def read_sheets(stream: IO[bytes], name: str) -> dict[str, Grid]:
    """Each visible sheet's cells, by the sheet's name."""
    _check_size(open_zip(stream, name), name)
    sheets: dict[str, Grid] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = gather(_rows(sheet, name), name)
                    check_bytes(sum(grid.cells.nbytes for grid in sheets.values()), name)
    except (InputError, zipfile.BadZipFile):
        raise
    except Exception as error:  # openpyxl raises whatever its parsers happen to.
        raise InputError(
            f"{name} is not a workbook that can be read ({error}). Save it again as xlsx or CSV."
        ) from None
    return sheets


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """openpyxl lets go of XML after each row or shared text, and holds all else as objects."""
    check_bytes(sum(entry.file_size for entry in archive.infolist()), name)
    for entry in archive.infolist():
        if entry.file_size < _TAGS_AT_ONCE or _UNREAD.search(entry.filename):
            continue
        with archive.open(entry) as part:
            tags = 0
            while chunk := part.read(2**20):
                tags = 0 if b"row>" in chunk or b"si>" in chunk else tags + chunk.count(b"<")
                if tags > _TAGS_AT_ONCE:
                    raise too_many(name, _TAGS_AT_ONCE, "XML tags in one row or part")


def _rows(sheet: Any, name: str) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # The size that a sheet claims is often wrong.
    rows, cells, size = [], 0, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _SHEET_ROWS:
            raise too_many(name, _SHEET_ROWS, "rows in a sheet")
        cells += len(values)
        check_shape(name, cells=cells)
        row = ["" if value is None else _text(value) for value in values]
        while row and not row[-1]:
            row.pop()
        # Many cells can point to one stored text, so a workbook may hold more than it unpacks to.
        size += sum(map(len, row))
        check_bytes(size, name)
        if row:
            rows.append((number, row))
    width = max((len(row) for _, row in rows), default=0)
    margin = min((next(k for k, cell in enumerate(row) if cell) for _, row in rows), default=0)
    check_shape(name, cells=width * len(rows))
    return ((number, row[margin:] + [""] * (width - len(row))) for number, row in rows)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # A longer number has lost its last digits; the exponent lets matching say so.
        return str(int(value)) if abs(value) < 10**_EXACT_DIGITS else f"{value:.14E}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
