"""Any corpus as one table with a row per text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from deceptbench.base.errors import InputError
from deceptbench.corpora.card import Card
from deceptbench.corpora.item import Item, text_hash
from deceptbench.corpora.readers.layout import label_of
from deceptbench.tables.read import read_table
from deceptbench.tables.table import Table

_TEXT_NAMES = ("text", "body", "review", "essay", "content", "текст")
_LABEL_NAMES = ("label", "class", "gold", "deceptive", "veracity", "метка")
_GROUP_NAMES = ("group", "author", "reviewer", "автор")
_ROWS_TO_RECOGNISE = 200


@dataclass(frozen=True)
class TableOptions:
    """What a user may have to say about a table. Columns go by name, or by number from 1."""

    text: str | None = None
    label: str | None = None
    group: str | None = None
    meanings: Mapping[str, str] = field(default_factory=dict)
    """The label that each other spelling stands for, such as `{"0": "deceptive"}`."""
    encoding: str | None = None
    delimiter: str | None = None


def read_known(
    card: Card, name: str, data: Path | bytes, options: TableOptions, hashes: Collection[str]
) -> list[Item]:
    """A corpus whose text hashes are known: they find its column, and labels are optional."""
    table = read_table(data, name=name, encoding=options.encoding, delimiter=options.delimiter)

    def known(cells: Sequence[str]) -> int:
        return sum(text_hash(cell) in hashes for cell in cells[:_ROWS_TO_RECOGNISE])

    if table.header and known(table.header):
        table = read_table(
            data,
            name=name,
            encoding=options.encoding,
            delimiter=options.delimiter,
            is_header=lambda row: False,
        )
    texts = table.column(options.text) if options.text else max(_columns(table), key=known)
    card = _with_meanings(card, options)
    labels = table.column(options.label) if options.label else _spelled_as_labels(card, table)
    return _items(card, table, texts, labels, None, {})


def read_new(card: Card, name: str, data: Path | bytes, options: TableOptions) -> list[Item]:
    """A corpus of which only the card is known: the table must give all that a manifest holds."""
    table = read_table(data, name=name, encoding=options.encoding, delimiter=options.delimiter)
    card = _with_meanings(card, options)
    texts = _required(table, options.text, _TEXT_NAMES, "text", "--text")
    labels = None if options.label else _spelled_as_labels(card, table)
    labels = labels or _required(table, options.label, _LABEL_NAMES, "label", "--label")
    groups = None
    if grouping := card.protocol.group:
        names = (grouping, f"{grouping}_id", f"{grouping} id", *_GROUP_NAMES)
        groups = _required(table, options.group, names, grouping, "--group")
    attributes = {name: column for name in card.attributes if (column := _named(table, [name]))}
    return _items(card, table, texts, labels, groups, attributes)


def _items(
    card: Card,
    table: Table,
    texts: list[str],
    labels: list[str] | None,
    groups: list[str] | None,
    attributes: dict[str, list[str]],
) -> list[Item]:
    items = []
    for row, text in enumerate(texts):
        where = f"{table.name}, line {table.line(row)}"
        if groups and not groups[row].strip():
            raise InputError(f"{where} names no {card.protocol.group}. Fill it in.")
        items.append(
            Item(
                text=text,
                label=label_of(card, labels[row], where) if labels else None,
                where=where,
                group=groups[row].strip().casefold() if groups else None,
                attributes={k: values[row].strip().casefold() for k, values in attributes.items()},
            )
        )
    return items


def _with_meanings(card: Card, options: TableOptions) -> Card:
    meant = {v.strip(): label_of(card, label, "--map") for v, label in options.meanings.items()}
    return card.model_copy(update={"aliases": card.aliases | meant})


def _columns(table: Table) -> list[list[str]]:
    return [column.to_pylist() for column in table.columns]


def _named(table: Table, names: Sequence[str]) -> list[str] | None:
    header = [name.strip().casefold() for name in table.header or ()]
    return next((table.column(name) for name in names if name.casefold() in header), None)


def _required(
    table: Table, given: str | None, names: Sequence[str], what: str, option: str
) -> list[str]:
    column = table.column(given) if given else _named(table, names)
    if column is None:
        listed = ", ".join(table.header or (f"1 to {len(table.columns)}",))
        raise InputError(
            f"{table.name}: no column is named as the {what}. "
            f"Name it with `{option} COLUMN`; the columns are {listed}."
        )
    return column


def _spelled_as_labels(card: Card, table: Table) -> list[str] | None:
    """The one column that mostly holds the card's labels."""
    spellings = card.spellings
    found = [
        column
        for column in _columns(table)
        if 2 * sum(cell.strip().casefold() in spellings for cell in column) > len(column)
    ]
    if len({tuple(spellings.get(cell.strip().casefold()) for cell in c) for c in found}) > 1:
        raise InputError(f"{table.name}: several columns hold labels. Name one with `--label`.")
    return found[0] if found else None
