"""From the items of a corpus to its manifest."""

from collections import Counter
from collections.abc import Sequence

from deceptbench.base.hashing import digest
from deceptbench.base.words import words
from deceptbench.corpora.card import Card
from deceptbench.corpora.folds import assign_folds, connected
from deceptbench.corpora.item import Item, canonical, text_hash
from deceptbench.corpora.manifest import Manifest


def freeze(card: Card, items: Sequence[Item]) -> Manifest:
    """The same items give the same manifest in any order."""
    by_id = with_ids(items)
    ids, rows = tuple(by_id), [items[row] for row in by_id.values()]
    labels = tuple(item.label or "" for item in rows)
    given = [item.group for item in rows]
    if card.protocol.splits == "five-folds":
        groups = _named(ids, _kept_together(given, [item.text for item in rows]))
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


def _kept_together(groups: Sequence[str | None], texts: Sequence[str]) -> list[list[int]]:
    """Rows that share a group, or are duplicates or near-duplicates.

    Near-duplicates that would tie more than half a fold together are a template and not copies.
    Joining them would leave no folds worth the name, so they stay apart, and the audit says so.
    """
    from deceptbench.corpora.copies import find_copies  # SciPy is slow to import.

    copies = find_copies(texts)
    near: list[int | None] = copies.near.tolist()
    for rows in connected(groups, near):
        if len(rows) > len(texts) / 10:
            for row in rows:
                near[row] = None
    return connected(groups, copies.same.tolist(), near)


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
