"""From the items of a corpus to its manifest."""

from collections import Counter
from collections.abc import Sequence

from deceptbench.base.hashing import digest
from deceptbench.base.words import words
from deceptbench.corpora.card import Card
from deceptbench.corpora.copies import Copies, find_copies
from deceptbench.corpora.folds import assign_folds
from deceptbench.corpora.grouping import connected, kept_together
from deceptbench.corpora.item import Item, canonical, text_hash
from deceptbench.corpora.manifest import Manifest


def freeze(card: Card, items: Sequence[Item], copies: Copies | None = None) -> Manifest:
    """The same items give the same manifest in any order. `copies` are theirs in order of id."""
    by_id = with_ids(items)
    ids, rows = tuple(by_id), [items[row] for row in by_id.values()]
    labels = tuple(item.label or "" for item in rows)
    given = [item.group for item in rows]
    if card.protocol.splits == "five-folds":
        copies = copies or find_copies([item.text for item in rows])
        groups = _named(ids, kept_together(given, copies))
        folds = tuple(str(fold + 1) for fold in assign_folds(groups, labels))
    else:
        groups = _named(ids, connected(given))
        folds = tuple(item.fold or "" for item in rows)
    tokens = [words(canonical(item.text)) for item in rows]
    return Manifest(
        ids=ids,
        labels=labels,
        groups=groups,
        folds=folds,
        text_hashes=tuple(text_hash(item.text) for item in rows),
        tokens=tuple(map(len, tokens)),
        attributes={
            name: tuple(item.attributes.get(name, "") for item in rows) for name in card.attributes
        },
        types=len({word for text in tokens for word in text}),
    )


def with_ids(items: Sequence[Item]) -> dict[str, int]:
    """Each item's place, by an id made from its text. The letter keeps it text in a spreadsheet."""

    def content(item: Item) -> str:
        return repr((item.fold, item.group, sorted(item.attributes.items()), item.label))

    copies: Counter[str] = Counter()
    by_id = {}
    for hashed, _, row in sorted((text_hash(x.text), content(x), n) for n, x in enumerate(items)):
        while (name := "i" + digest(f"{hashed}:{copies[hashed]}", 12)) in by_id:
            copies[hashed] += 1
        by_id[name] = row
    return dict(sorted(by_id.items()))


def _named(ids: Sequence[str], groups: list[list[int]]) -> tuple[str, ...]:
    """Each row's group, named after its first member, so that no author's name is kept."""
    names = {row: "g" + ids[rows[0]][1:] for rows in groups for row in rows}
    return tuple(names[row] for row in range(len(ids)))
