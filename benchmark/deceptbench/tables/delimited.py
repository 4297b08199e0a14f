"""CSV, TSV and space-separated text."""

import csv
import io
import re
from collections.abc import Iterator

import clevercsv
import numpy as np
import pyarrow.compute as pc

from deceptbench.base.errors import InputError
from deceptbench.tables.arrays import Strings, matches, numbers, strings, trimmed
from deceptbench.tables.grid import Grid, gather
from deceptbench.tables.limits import MAX_BYTES, check_lines, check_shape

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "none": ""}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_LINES = 60


def read_delimited(text: str, name: str, delimiter: str | None) -> Grid:
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = "\n" + text[hint.end() :], delimiter or hint[1]
    if "\n" not in text.rstrip("\n"):
        text = text.replace("\r", "\n")
    sample = _sample(text)
    delimiter = _detect(sample) if delimiter is None else _named(delimiter)
    check_lines(text.count("\n"), name)
    check_shape(name, cells=text.count(delimiter) if delimiter.strip(" ") else 0)

    if '"' not in text:
        return _split(_lines(text), delimiter)
    try:
        grid = gather(_records(text, delimiter, _is_padded(sample, delimiter), name), name)
    except InputError:
        if _has_a_row_on_each_line(text, delimiter):
            return _split(_lines(text), delimiter)
        raise
    # Two stray quotes look like one quoted cell, which would swallow the rows between them.
    if matches(grid.cells, "\n").any() and _has_a_row_on_each_line(text, delimiter):
        return _split(_lines(text), delimiter)
    return grid


def _named(delimiter: str) -> str:
    found = _NAMED.get(delimiter.lower(), delimiter)
    if len(found) > 1 or found in ('"', "\n", "\r"):
        raise InputError(
            f"{delimiter!r} cannot separate cells. "
            "Give one character, or tab, comma, semicolon, space or none."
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
    dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=[",", ";", "\t", "|"])
    if dialect and dialect.delimiter:
        return str(dialect.delimiter)
    # Lines with ids differ from each other. Lines that are one label, like "half true", repeat.
    words = [len(line.split()) for line in sample]
    spaced = sum(2 <= count <= 8 for count in words) >= 0.8 * len(words)
    return " " if spaced and len(set(sample)) >= 0.8 * len(sample) else ""


def _is_padded(sample: list[str], delimiter: str) -> bool:
    """Whether a space follows every separator, so that a quote after it still opens a cell."""
    outside_quotes = re.sub(r'"[^"]*("|\Z)', "q", "\n".join(sample))
    mark = re.escape(delimiter)
    return delimiter == " " or not re.search(rf"{mark}[^ \n{mark}]", outside_quotes)


def _lines(text: str) -> Strings:
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return pc.split_pattern(strings([text]), "\n").values


def _split(lines: Strings, delimiter: str) -> Grid:
    """The cells of lines in which a quote is a character like any other."""
    if delimiter == "\t" and not matches(lines, r"^[^#].*(\t.* |  *[^ ].*\t)").any():
        # Where no cell holds a space, spaces typed in place of a tab separate cells too.
        lines = pc.replace_substring_regex(lines, r"^([^\t #]+) +([^\t ]+) *$", "\\1\t\\2")
    if delimiter == " ":
        rows = pc.ascii_split_whitespace(trimmed(lines))
    else:
        rows = pc.split_pattern(lines, delimiter or "\n")
    return Grid(rows.values, numbers(rows.offsets), np.arange(1, len(rows) + 1, dtype=np.int32))


def _has_a_row_on_each_line(text: str, delimiter: str) -> bool:
    """Whether each line has the same number of separators, if quotes are ignored."""
    lines = _lines(text)
    counts = numbers(pc.count_substring(lines, delimiter or "\n"))[matches(lines, r"^[^#]")]
    counts = np.trim_zeros(counts, "f")
    return not delimiter or (len(counts) > 0 and bool((counts == counts[0]).all()))


def _records(text: str, delimiter: str, padded: bool, name: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""),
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
