"""Parquet files."""

from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from deceptbench.base.errors import InputError
from deceptbench.tables.arrays import strings
from deceptbench.tables.limits import check_bytes, check_shape
from deceptbench.tables.table import Table


def read_parquet(stream: IO[bytes], name: str) -> Table:
    """The columns of plain values. Lists and structures are no ids, labels or texts."""
    try:
        return _read(stream, name)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Save it again.") from None


def _read(stream: IO[bytes], name: str) -> Table:
    file = pq.ParquetFile(stream)
    names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    rows, groups = file.metadata.num_rows, range(file.metadata.num_row_groups)
    check_shape(name, rows=rows, columns=len(names), cells=rows * len(names))
    check_bytes(sum(file.metadata.row_group(k).total_byte_size for k in groups), name)
    if not rows or not names:
        raise InputError(f"{name} is empty. Check that it was saved in full.")

    _measure_texts(stream, file.metadata, names, name)

    table = file.read(names, use_threads=False)
    table.validate(full=True)
    empty = strings([""])[0]
    columns = tuple(
        pc.coalesce(column.cast(pa.string()), empty).combine_chunks() for column in table.columns
    )
    return Table(name, columns, tuple(names), np.arange(1, rows + 1, dtype=np.int32))


def _measure_texts(stream: IO[bytes], metadata: Any, names: list[str], name: str) -> None:
    """One stored text can stand for millions of cells, so they are measured before being copied."""
    size = 0
    for k in range(metadata.num_row_groups):
        chunks = map(metadata.row_group(k).column, range(metadata.num_columns))
        for chunk in (each for each in chunks if each.path_in_schema in names):
            path = chunk.path_in_schema
            if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
                size += chunk.num_values * _width(metadata.schema, path)
            elif chunk.physical_type == "BYTE_ARRAY":
                coded = chunk.has_dictionary_page
                file = pq.ParquetFile(stream, metadata=metadata, read_dictionary=[path] * coded)
                for batch in file.iter_batches(2**16 if coded else 2**8, [k], [path]):
                    size += _unpacked_size(batch.column(0))
                    check_bytes(size, name)
            check_bytes(size, name)


def _width(schema: Any, path: str) -> int:
    return max(int(column.length) for column in schema if column.path == path)


def _unpacked_size(column: Any) -> int:
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    sizes = pc.binary_length(column.dictionary).take(column.indices)
    return int(pc.sum(sizes).as_py() or 0)
