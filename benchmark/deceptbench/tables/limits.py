"""How large a file may be. Each limit is far above real use, and is checked early."""

from typing import IO

import numpy as np

from deceptbench.base.errors import InputError

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_MEMBERS = 1_000
MAX_NESTING = 64

_CHUNK = 2**20


def check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of 1 GiB unpacked. Keep only what is needed in it."
        )


def check_shape(name: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise too_many(name, limit, unit)


def check_lines(lines: int, name: str) -> None:
    # A file at the limit of rows still has room for its title, comments and header.
    check_shape(name, rows=lines - 100)


def too_many(name: str, limit: int, unit: str) -> InputError:
    return InputError(
        f"{name} has more than the limit of {limit:,} {unit}. Keep only what is needed in it."
    )


def measure(stream: IO[bytes], name: str) -> int:
    """The size of what is left of a stream. None of it is kept, so a refusal costs no memory."""
    size = lines = 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        feeds = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        lines += feeds or chunk.count(b"\r")
        check_bytes(size, name)
        check_lines(lines, name)
    return size


def read_within_limits(stream: IO[bytes], name: str) -> bytes:
    size = measure(stream, name)
    stream.seek(0)
    return stream.read(size)
