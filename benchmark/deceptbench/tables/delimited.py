"""CSV, TSV and space-separated text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deceptbench.base.errors import InputError
from deceptbench.tables.arrays import edges, lengths, matches
from deceptbench.tables.grid import Grid, gather
from deceptbench.tables.limits import MAX_BYTES, check_bytes, check_shape

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "none": ""}
_EXCEL_HINT = re.compile(r'"?sep=([!#-~\t])"?\r?\n', re.IGNORECASE)
# Under this heading alone, spaces and commas belong to the texts.
_TEXTS_ALONE = re.compile(r'\s*"?(text|review|sentence|tweet|statement)"?\s*', re.IGNORECASE)
# Above such a line, that word is a title.
_HEADER = re.compile(r'(?:^|[\t,;|])[ "]*(\w+_)?(id|label|text|prediction)[ "]*(?:$|[\t,;|])', re.I)
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 60
_SURELY_SMALL = 2**25
_LONG_LINE = 2**20


def read_delimited(text: str, name: str, delimiter: str | None) -> Grid:
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = "\n" + text[hint.end() :], delimiter or hint[1]
    if text.find("\n") in (-1, len(text) - 1):
        text = text.replace("\r", "\n")
    sample = _sample(text)
    delimiter = _detect(sample) if delimiter is None else _named(delimiter)
    if delimiter and len(text) > _SURELY_SMALL:
        _check_cells(text, delimiter, name)

    data = text.encode("utf-8", "replace")
    check_bytes(len(data), name)
    if plain := _unquoted(_split(data, delimiter, sample), data):
        return plain
    return _read_quoted(data, delimiter, sample, name)


def _check_cells(text: str, delimiter: str, name: str) -> None:
    """Count separators before each one costs memory."""
    check_shape(name, cells=text.count(delimiter))
    for start in range(0, len(text), _LONG_LINE):
        piece = text[start : start + _LONG_LINE]
        if "\n" not in piece and '"' not in piece:
            check_shape(name, columns=piece.count(delimiter))


def _read_quoted(data: bytes, delimiter: str, sample: list[str], name: str) -> Grid:
    """Quotes as in a CSV, unless the file was plainly written without regard to them."""
    try:
        grid = gather(_records(data, delimiter, _is_padded(sample, delimiter), name), name)
    except InputError:
        literal = _split(data, delimiter, sample)
        if delimiter in ("\t", " ", "") and _has_a_row_on_each_line(literal):
            return literal
        raise
    # Two stray quotes look like one quoted cell, which would swallow the rows between them.
    broken = np.flatnonzero(matches(grid.cells, "\n"))
    if delimiter and len(broken) and _has_a_row_on_each_line(_split(data, delimiter, sample)):
        if delimiter == "\t":
            return _split(data, delimiter, sample)
        line = grid.lines[np.searchsorted(grid.starts, broken[0], "right") - 1]
        raise InputError(
            f"{name}, line {line:,}: a quote joins lines that each look like a whole row. "
            "If they are rows, remove the quote; if they are one text, save the file as xlsx."
        )
    return grid


def _named(delimiter: str) -> str:
    found = _NAMED.get(delimiter.lower(), delimiter)
    if len(found) > 1 or not found.isascii() or found in ('"', "\n", "\r"):
        raise InputError(
            f"{delimiter!r} cannot separate cells. "
            "Give one ASCII character, or tab, comma, semicolon, space or none."
        )
    return found


def _sample(text: str) -> list[str]:
    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line.strip()]
    if len(text) > _SAMPLE_CHARACTERS and len(lines) > 1:
        lines.pop()
    plain = [line for line in lines if not line.startswith("#")]
    return [line.rstrip("\r") for line in (plain or lines)[:_SAMPLE_LINES]]


def _detect(sample: list[str]) -> str:
    """The separator; a space for runs of spaces and tabs, and nothing for a single column."""
    if sample and _TEXTS_ALONE.fullmatch(sample[0]) and not _HEADER.search("".join(sample[1:2])):
        return ""
    rows = _outside_quotes(sample).split("\n")
    shares = {mark: sum(mark in row for row in rows) / len(rows) for mark in "\t,;|"}
    if shares["\t"] >= max(0.5, *shares.values()):
        return "\t"  # Texts are full of commas, and hardly ever have tabs.
    # A comma in one line of ten is part of a model's answer, not a separator.
    likely = [mark for mark, share in shares.items() if share >= 0.5]
    if len(likely) > 1:
        import clevercsv

        text = "\n".join(sample).replace("\0", "").replace("\r", "")
        dialect = clevercsv.Detector().detect(text, delimiters=likely)
        if dialect and dialect.delimiter:
            return str(dialect.delimiter)
    if likely:
        return max(likely, key=shares.__getitem__)
    # Lines with ids differ from each other. Lines that are one label, like "half true", repeat.
    spaced = sum(2 <= len(row.split()) <= 8 for row in rows) >= 0.8 * len(rows)
    differ = len(set(sample)) >= 0.8 * len(sample) or all('" "' in line for line in sample)
    return " " if spaced and differ else ""


def _is_padded(sample: list[str], delimiter: str) -> bool:
    """Whether a space follows every separator, so that a quote after it still opens a cell."""
    mark = re.escape(delimiter)
    return delimiter == " " or not re.search(rf"{mark}[^ \n{mark}]", _outside_quotes(sample))


def _outside_quotes(sample: list[str]) -> str:
    """The sample with one letter for each quoted cell, and so with one line for each row."""
    return re.sub(r'(?m)(?:^|(?<=[\t,;| ]))"(?:[^"]|"")*+(?:"|\Z)', "q", "\n".join(sample))


def _split(data: bytes, delimiter: str, sample: list[str]) -> Grid:
    """The cells of a file in which a quote is a character like any other."""
    if b"\r" in data:
        # Python's csv module on Windows ends lines with two carriage returns.
        data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n")
    if delimiter == " ":
        # In a file of two columns, further spaces belong to the label.
        data = _with_tabs(data, once=min(len(line.split()) for line in sample[-20:] or [""]) == 2)
    elif delimiter == "\t" and b" " in data:
        data = _with_mistyped_tabs(data)
    separators = ("\n" + delimiter.replace(" ", "\t")).encode()

    codes = np.frombuffer(data, np.uint8)
    is_end = codes == separators[0]
    is_end |= codes == separators[-1]
    ends = np.flatnonzero(is_end).astype(np.int32)
    del is_end
    row_ends = np.flatnonzero(codes[ends] == separators[0]).astype(np.int32) + 1
    ends -= np.arange(len(ends), dtype=np.int32)
    joined = data.translate(None, separators)
    offsets = np.concatenate([[0], ends, [len(joined)]], dtype=np.int32)
    cells = pa.StringArray.from_buffers(len(ends) + 1, pa.py_buffer(offsets), pa.py_buffer(joined))
    starts = np.concatenate([[0], row_ends, [len(cells)]], dtype=np.int32)
    return Grid(cells, starts, np.arange(1, len(starts), dtype=np.int32))


def _with_tabs(data: bytes, *, once: bool) -> bytes:
    """With one tab for each run of spaces and tabs between words, or for each line's first."""
    data = data.replace(b"\t", b" ")
    if b"  " in data:
        data = re.sub(rb"  +", b" ", data)
    data = data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    if not once:
        return data.replace(b" ", b"\t")
    codes = np.frombuffer(data, np.uint8).copy()
    marks = np.flatnonzero((codes == ord(" ")) | (codes == ord("\n")))
    is_space = codes[marks] == ord(" ")
    codes[marks[is_space & ~np.concatenate([[False], is_space[:-1]])]] = ord("\t")
    return codes.tobytes()


def _with_mistyped_tabs(data: bytes) -> bytes:
    """Where no cell holds a space, spaces typed in place of a tab separate cells too."""
    lines = re.finditer(rb"(?m)^[^#\n][^\n]*", data[:_SAMPLE_CHARACTERS])
    if any(b"\t" in line[0] and b" " in line[0] for line in list(lines)[1:]):
        return data
    return re.sub(rb"(?m)^([^\s#]++) ++(\S++) *+$", rb"\1\t\2", data)


def _unquoted(grid: Grid, data: bytes) -> Grid | None:
    """The grid without its quotes, if they do nothing but enclose whole cells."""
    if b'"' not in data:
        return grid
    first, last = edges(grid.cells)
    enclosed = (first == ord('"')) & (last == ord('"')) & (lengths(grid.cells) > 1)
    if 2 * enclosed.sum() != data.count(b'"'):
        return None
    return replace(grid, cells=pc.ascii_trim(grid.cells, '"'))


def _has_a_row_on_each_line(grid: Grid) -> bool:
    """Whether all lines below the title, comments and blank ones aside, are equally wide."""
    first = grid.column(0, np.arange(len(grid.lines)))
    extra = np.trim_zeros(grid.widths[(grid.widths > 1) | matches(first, r"^[^#]")] - 1, "f")
    return bool((extra == extra[:1]).all())


def _records(
    data: bytes, delimiter: str, padded: bool, name: str
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""),
        delimiter=delimiter or "\0",
        skipinitialspace=padded,
        strict=True,
    )
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line:,}: a quote opens a cell and does not close it where it ends. "
            'Put quotes around the whole cell and double those inside it: "a ""quoted"" word".'
        ) from None
