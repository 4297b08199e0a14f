"""Gold labels, from a file or from memory."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from deceptbench.base.errors import InputError
from deceptbench.scoring.columns import (
    ASIDES,
    Column,
    FileOptions,
    Role,
    columns_of,
    headings,
    titles,
)
from deceptbench.scoring.expected import Expected
from deceptbench.scoring.labels import MAX_LABELS, LabelSet, label_key
from deceptbench.scoring.matching import ROUNDED_ID
from deceptbench.scoring.metrics import INVALID, Codes
from deceptbench.scoring.problems import count, examples, refuse
from deceptbench.scoring.reading import Reading
from deceptbench.tables.arrays import (
    Strings,
    content,
    distinct,
    lengths,
    matches,
    positions,
    strings,
)
from deceptbench.tables.read import read_table
from deceptbench.tables.table import Table, column_key, quoted

if TYPE_CHECKING:
    from deceptbench.corpora.dataset import Dataset

_NO_LABEL = ("", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?")
_MISSING = ("na", "n/a", "<na>", "nan", "none", "null")
_RARE = 2


@dataclass(frozen=True, eq=False)
class Gold:
    expected: Expected
    codes: Codes
    """Each item's place among the labels' names."""
    reading: Reading | None = None

    @classmethod
    def of(
        cls,
        name: str,
        ids: Sequence[str] | None,
        labels: Sequence[str],
        label_set: LabelSet | None = None,
    ) -> Self:
        """Gold from memory. Without a label set, the labels are those that occur."""
        label_set = label_set or LabelSet.among(dict.fromkeys(labels))
        if ids is not None and len(ids) != len(labels):
            raise InputError(f"{name} has {len(ids):,} ids and {len(labels):,} labels.")
        codes = label_set.codes(strings(labels))
        if (codes == INVALID).any():
            stray = labels[int(codes.argmin())]
            raise InputError(f"{name} has the label {quoted(stray)}, which is not {label_set}.")
        if ids is None:
            return cls(Expected(name, label_set, len(labels), None), codes)
        return cls(Expected.of(name, ids, label_set), codes)

    @property
    def fingerprint(self) -> str:
        """Of the ids and labels in their order, whatever the format of the file."""
        labels = strings([label_key(name) for name in self.expected.labels.names])
        hasher = hashlib.sha256(self.codes.astype("<i4").tobytes())
        for cells in (labels, self.expected.ids):
            if cells is not None:
                hasher.update(lengths(cells).astype("<i4").tobytes())
                hasher.update(content(cells).data)
        return hasher.hexdigest()[:8]


def dataset_gold(dataset: "Dataset") -> Gold:
    """The gold of a dataset's official protocol, in the order of its answer key."""
    card, manifest, rows = dataset.card, dataset.manifest, dataset.tested
    ids, labels = ([column[row] for row in rows] for column in (manifest.ids, manifest.labels))
    return Gold.of(card.name, ids, labels, LabelSet(card.labels, card.aliases))


def read_gold(
    source: Path | bytes,
    options: FileOptions | None = None,
    *,
    name: str | None = None,
    label_set: LabelSet | None = None,
) -> Gold:
    """Gold from a file. Without a label set, the labels are those that occur in it."""
    options = options or FileOptions()
    table = labelled_table(source, options, name=name, short_rows=True)
    return gold_in(columns_of(table), options, label_set)[0]


def labelled_table(
    source: Path | bytes, options: FileOptions, *, name: str | None = None, short_rows: bool = False
) -> Table:
    table = read_table(
        source,
        name=name,
        encoding=options.encoding,
        delimiter=options.delimiter,
        is_header=lambda row: headings(row, options.id_column, options.label_column) > 0 or None,
        short_rows=short_rows,
    )
    if not len(table):
        raise InputError(f"{table.name} has no rows below its header. Is it the right file?")
    return table


def gold_in(
    columns: list[Column], options: FileOptions, label_set: LabelSet | None
) -> tuple[Gold, Column | None, Column]:
    """The gold, with the columns of its ids and of its labels."""
    table = columns[0].table
    ids = columns[table.index(options.id_column)] if options.id_column else None
    if options.label_column:
        labels = columns[table.index(options.label_column)]
    else:
        labels = _label_column([column for column in columns if column is not ids], table)
    others = [column for column in columns if column is not labels]
    ids = ids or _id_column(others)

    stated, label_set = label_set, label_set or _labels_in(labels)
    codes = label_set.codes(labels.cells)
    if not options.label_column:
        _check_header(columns, labels, codes, label_set)
    slips = [] if stated else _slips(labels, codes, label_set)
    refuse(table.name, [*slips, *_problems(table, ids, labels, codes, label_set)])
    own_ids, title = (ids.bare, ids.name) if ids else (None, "")
    stand_ins = _stand_ins([column for column in others if column is not ids])
    expected = Expected(table.name, label_set, len(table), own_ids, title, stand_ins)
    return Gold(expected, codes, Reading.of(labels, ids)), ids, labels


def _label_column(columns: list[Column], table: Table) -> Column:
    """The column that the header names, or else the only one that looks like labels."""
    if all(column.names_items for column in columns):
        raise InputError(f"{table.name} has ids and no column of labels. Is it the right file?")
    named = [column for column in columns if column.role in (Role.GOLD, Role.LABEL)]
    likelier = [c for c in named if c.role is Role.GOLD or column_key(c.name) == "label"]
    found = (
        [c for c in named if "gold" in column_key(c.name) and _is_categorical(c)]
        # A name such as "correct" or "reference" does not outrank "class".
        or (likelier if headings([column.name for column in likelier]) else [])
        or named
        or _categorical([column for column in columns if column.role is not Role.ID] or columns)
    )
    if len(found) > 1:
        found = [column for column in found if _is_categorical(column)] or found
    if len(found) > 1 and not all(column.bare.equals(found[0].bare) for column in found):
        raise InputError(
            f"{table.name}: the gold labels could be in {titles(found)}. "
            "Say which with --gold-label-column."
        )
    return found[0]


def _is_categorical(column: Column) -> bool:
    return column.variety <= 0.5 or len(column.cells) < 20


def _categorical(columns: list[Column]) -> list[Column]:
    """Those whose cells are short and repeat, narrowed for as long as any is left."""
    tests = (
        lambda column: any(column.sample),
        lambda column: sum(map(len, column.sample)) <= 40 * len(column.sample),
        lambda column: column.variety < 1,
        _is_categorical,
        lambda column: column.role not in (*ASIDES, Role.COUNTER, Role.TEXT),
        lambda column: len(set(column.sample)) > 1 or column.sample[0] == "?",
    )
    for test in tests:
        columns = list(filter(test, columns)) or columns
    if len(columns) == 2 == len(columns[0].table.columns) and _are_id_and_label(*columns):
        return columns[1:]
    return columns


def _are_id_and_label(first: Column, second: Column) -> bool:
    """With too few rows for a label to repeat, the usual order holds unless they look swapped."""
    swapped = re.search(r"[\d ]", second.sample[0]) and not re.search(r"\d", first.sample[0])
    return first.variety == 1 and first.role is not Role.ANSWER and not swapped


def _id_column(columns: list[Column]) -> Column | None:
    if exact := [column for column in columns if column_key(column.name) == "id"]:
        return exact[0]
    found = [c for c in columns if c.names_items or (c.variety > 0.5 and _may_be_ids(c))]
    best = max(
        found,
        # An author's id repeats more than an item's, and a data frame's index has no name.
        key=lambda c: (c.role is Role.ID and c.variety > 0.9, c.variety, bool(c.name)),
        default=None,
    )
    if best and not best.name:
        # Row numbers beside ids that are small numbers too: a run would fit either.
        alike = [c for c in columns if c is best or _overlap(c, best)]
        if len(alike) > 1:
            raise InputError(
                f"{best.table.name}: the ids could be in {titles(alike)}. "
                "Say which with --gold-id-column."
            )
    return best


def _overlap(column: Column, ids: Column) -> bool:
    shared = positions(strings(column.sample), ids.bare) >= 0
    return column.variety == 1 and shared.mean() >= 0.5 and not column.bare.equals(ids.bare)


def _may_be_ids(column: Column) -> bool:
    return (
        not column.counts_rows
        and not column.has_fractions
        and column.role not in ASIDES
        and (column.role is not Role.TEXT or all(len(cell) < 40 for cell in column.sample))
        and 2 * sum(" " in cell or not cell for cell in column.sample) < len(column.sample)
    )


def _stand_ins(columns: list[Column]) -> tuple[Strings, ...]:
    """Texts before row numbers, which a run may have had renumbered after a shuffle."""
    varied = [column for column in columns if column.variety > 0.25]
    varied.sort(key=lambda column: (column.is_numeric, column.counts_rows, -column.variety))
    return tuple(column.bare for column in varied[:5])


def _labels_in(column: Column) -> LabelSet:
    values, places = distinct(column.cells)
    where = f"{column.table.name}: {column.title}"
    if len(values) > MAX_LABELS or (len(places) >= 20 and len(values) == len(places)):
        raise InputError(
            f"{where} has {len(values):,} different values, too many for labels (the limit is "
            f"{MAX_LABELS:,}). Name the column of labels with --gold-label-column, or the "
            "separator with --gold-delimiter."
        )
    spellings = values.to_pylist()
    commonest_first = [spellings[k] for k in np.argsort(-np.bincount(places), kind="stable")]
    labels = [spelling for spelling in commonest_first if spelling.strip() not in _NO_LABEL]
    if not labels:
        raise InputError(f"{where} holds no labels. Give the file with the answers as the gold.")
    return LabelSet.among(labels)


def _check_header(columns: list[Column], labels: Column, codes: Codes, label_set: LabelSet) -> None:
    """Where labels may occur only once, a first row that stands out need not be a header."""
    if not labels.name or any(
        column.role is not Role.UNKNOWN or re.search(r"\d", column.sample[0]) for column in columns
    ):
        return
    if np.bincount(codes[codes != INVALID], minlength=len(label_set.names)).min() <= 1:
        raise InputError(
            f"{labels.table.name}: {labels.title} could be a heading or a rare label. Name it with "
            "--gold-label-column if it is a heading, or else add a header with `label` in it."
        )


def _slips(labels: Column, codes: Codes, label_set: LabelSet) -> list[str]:
    """Rare labels that look like mistakes. As a class, each would pull every macro average down."""
    sizes = np.bincount(codes[codes != INVALID])
    keys = [label_key(name) for name in label_set.names]
    usual = [key for key, size in zip(keys, sizes, strict=True) if size >= 5 * _RARE]
    worded = [key for key in usual if not re.search(r"\d", key)]
    numeric = len(usual) >= 2 and all(map(_is_number, usual))

    def is_odd(key: str) -> bool:
        return (
            (numeric and not _is_number(key))
            or (len(usual) >= 2 and key in _MISSING)
            or any(label in key for label in worded if len(label) > 2)  # <b>lie</b>
            or bool(get_close_matches(key, worded, cutoff=0.75))
        )

    slips = [code for code, key in enumerate(keys) if sizes[code] <= _RARE and is_odd(key)]
    if not len(rows := np.flatnonzero(np.isin(codes, slips))):
        return []
    return [
        f"{count(len(rows), 'row')} with a rare label that looks mistyped: "
        f"{examples(labels.cells, rows, labels.table)}. "
        "Correct it, or list all the labels with --labels."
    ]


def _is_number(key: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.]+", key))


def _problems(
    table: Table, ids: Column | None, labels: Column, codes: Codes, label_set: LabelSet
) -> list[str]:
    problems = []
    if len(rows := np.flatnonzero(codes == INVALID)):
        problems.append(
            f"{count(len(rows), 'row')} without a gold label that is {label_set}: "
            f"{examples(labels.cells, rows, table)}. Label or delete each."
        )
    if ids and len(rows := np.flatnonzero(lengths(ids.bare) == 0)):
        problems.append(
            f"{count(len(rows), 'row')} without an id in {ids.title}, the first on line "
            f"{table.line(rows[0]):,}. Give each an id."
        )
    if ids and len(rows := np.flatnonzero(matches(ids.bare, ROUNDED_ID))):
        problems.append(
            f"{count(len(rows), 'id')} rounded by a spreadsheet: "
            f"{examples(ids.bare, rows, table)}. "
            "Export the file again with the id column formatted as text."
        )
    return problems
