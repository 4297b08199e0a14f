"""Ways in which a test item's label could be known without detecting anything."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from deceptbench.base.names import natural
from deceptbench.corpora.catalog import CARDS, Catalog
from deceptbench.corpora.item import text_hash
from deceptbench.tasks.items import Items
from deceptbench.tasks.sources import Row

_STANDARD_ERRORS = 4.2
_ORDERS: tuple[Callable[[str], str], ...] = (
    natural,
    lambda name: name[::-1],
    lambda name: re.sub(r"\d", "", name),
    lambda name: f"{len(name):09}",
)


def ids_reveal_labels(items: Items) -> bool:
    """Whether, in some order of the kit's ids, neighbours share a label far from as chance has it.

    This finds `d_hilton_1`, `1_false`, and row numbers of a file that was sorted by label.
    """
    if items.ids != items.own_ids:
        return False
    label_of = dict(zip(items.ids, items.gold, strict=True))
    n, sizes = len(label_of), Counter(label_of.values()).values()
    if len(sizes) < 2:
        return False
    chance = sum(size * (size - 1) for size in sizes) / (n * (n - 1))
    squares, cubes = (sum((size / n) ** power for size in sizes) for power in (2, 3))
    error = math.sqrt(n * (squares + squares**2 - 2 * cubes))  # Of the runs test.
    for order in _ORDERS:
        labels = [label_of[name] for name in sorted(label_of, key=order)]
        alike = sum(one == other for one, other in pairwise(labels))
        if abs(alike - (n - 1) * chance) > max(_STANDARD_ERRORS * error, 4):
            return True
    return False


def in_manifests(rows: Sequence[Row], catalog: Catalog) -> dict[str, list[Row]]:
    """For each dataset whose labels ship with deceptbench, the rows that have one of its texts."""
    hashes = [{text_hash(text) for text in row.fields.values() if text} for row in rows]
    found = {}
    for name, card in catalog.paths.items():
        if card.parent == CARDS and (dataset := catalog.find(name)):
            known = set(dataset.manifest.text_hashes)
            if shared := [row for row, own in zip(rows, hashes, strict=True) if own & known]:
                found[name] = shared
    return found
