"""Parquet files."""

from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from deceptbench.base.errors import InputError
from deceptbench.tables.arrays import Strings, lengths, mask, numbers, strings, take
from deceptbench.tables.limits import check_bytes, check_shape
from deceptbench.tables.table import Table

_ROWS_PER_BATCH = 8_192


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

    # One stored text can stand for millions of cells, so they are measured before they are copied.
    file = pq.ParquetFile(stream, read_dictionary=names)
    batches, size = [], 0
    for batch in file.iter_batches(_ROWS_PER_BATCH, columns=names):
        batch.validate(full=True)
        batches.append([_values_and_places(column) for column in batch.columns])
        size += sum(int(lengths(values)[places].sum()) for values, places in batches[-1])
        check_bytes(size, name)
    columns = tuple(
        pa.concat_arrays([take(*part) for part in parts]) for parts in zip(*batches, strict=True)
    )
    return Table(name, columns, tuple(names), np.arange(1, rows + 1, dtype=np.int32))


def _values_and_places(column: Any) -> tuple[Strings, Any]:
    """Texts, and the place of each row's among them. A null is the empty text."""
    if pa.types.is_dictionary(column.type):
        values, places = column.dictionary, numbers(column.indices).astype(np.int32)
    else:
        values, places = column, np.arange(len(column), dtype=np.int32)
    values = pa.concat_arrays([strings([""]), values.cast(pa.string())])
    return values, np.where(mask(column.is_valid()), places + 1, 0)
