"""Which rows must stay on one side of a split."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from deceptbench.corpora.copies import Copies

Key = Sequence[Hashable | None]
"""A value for each row. None joins nothing."""


def connected(*keys: Key) -> list[list[int]]:
    """Sets of rows that share a value, directly or through other rows, in any of the `keys`."""
    size, firsts = len(keys[0]), []
    for key in keys:
        first: dict[Hashable, int] = {}
        firsts += [
            k if value is None else first.setdefault(value, k) for k, value in enumerate(key)
        ]
    ends = np.tile(np.arange(size), len(keys)), firsts
    links = sparse.coo_array((np.ones(len(firsts), dtype=bool), ends), shape=(size, size))
    members: dict[int, list[int]] = {}
    for row, number in enumerate(connected_components(links, directed=False)[1].tolist()):
        members.setdefault(number, []).append(row)
    return list(members.values())


def loosely_connected(loose: Key, *keys: Key) -> list[list[int]]:
    """`connected` by `loose` too, except where that would add a fifth of all rows to one set.

    Stock phrases can chain most groups together, which would leave no split worth the name.
    """
    sizes = {row: len(rows) for rows in connected(*keys) for row in rows}
    kept = list(loose)
    for rows in connected(loose, *keys):
        if 5 * (len(rows) - max(sizes[row] for row in rows)) >= len(kept):
            for row in rows:
                kept[row] = None
    return connected(kept, *keys)


def kept_together(groups: Key, copies: Copies) -> list[list[int]]:
    """Sets of rows that share a group, or are duplicates or near-duplicates."""
    return loosely_connected(copies.alike(), groups, copies.same.tolist())
