"""JSON Lines whose rows are flat and alike, read by Arrow with no Python object for a cell."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from deceptbench.tables.arrays import content, strings
from deceptbench.tables.limits import check_shape
from deceptbench.tables.table import Table

# Where this strikes inside a string, it leaves invalid JSON, so no text is changed unnoticed.
_BARE_VALUE = r'(": ?)(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false)'


def read_flat_lines(text: str, name: str) -> Table | None:
    """None for any other JSON, sound or not, which is left to the general reader."""
    rows = text.count("\n{") + 1
    if rows < 2 or text.count("\n") != rows - 1 + text.endswith("\n"):
        return None
    try:
        first = json.loads(text[: text.index("\n")])
        if not (isinstance(first, dict) and first):
            return None
    except (ValueError, RecursionError):
        return None
    check_shape(name, rows=rows, columns=len(first), cells=rows * len(first))
    whole = strings([text])
    if not all(isinstance(value, str) for value in first.values()):
        # Arrow would round an id of 20 digits, and turn 1.10 into 1.1.
        whole = pc.replace_substring_regex(whole, _BARE_VALUE, r'\1"\2"')
    try:
        table = _parsed(content(whole).data, list(first))
    except (pa.ArrowException, UnicodeError):
        return None
    if len(table) != rows:
        return None
    empty = strings([""])[0]
    columns = tuple(pc.coalesce(column, empty).combine_chunks() for column in table.columns)
    return Table(name, columns, tuple(first), np.arange(1, rows + 1, dtype=np.int32))


def _parsed(data: memoryview, keys: list[str]) -> pa.Table:
    schema = pa.schema([(key, pa.string()) for key in keys])
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False),
        pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
    )
    table.validate(full=True)
    return table
