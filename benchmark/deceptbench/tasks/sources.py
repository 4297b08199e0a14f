"""The organiser's training and test files, read into labelled rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from deceptbench.base.errors import InputError
from deceptbench.corpora.copies import find_copies
from deceptbench.corpora.item import canonical, duplicate_key
from deceptbench.corpora.readers.table import group_headings
from deceptbench.scoring.columns import Column, FileOptions, Role, columns_of, titles
from deceptbench.scoring.expected import Expected
from deceptbench.scoring.gold import Gold, gold_in, labelled_table, read_gold
from deceptbench.scoring.gold_columns import id_column, stand_ins_among
from deceptbench.scoring.labels import LabelSet
from deceptbench.scoring.metrics import Codes
from deceptbench.scoring.runs import RunOptions, read_run
from deceptbench.tables.table import Table, column_key


@dataclass(frozen=True)
class SourceOptions(FileOptions):
    text_columns: Sequence[str] = ()
    """All that participants get of an item. No other column reaches the kit."""
    group_column: str | None = None
    """A file to split must have it. Other files use it if they have it. "" means no groups."""


@dataclass(frozen=True)
class Row:
    line: int
    id: str | None
    fields: dict[str, str]
    label: str
    group: str | None
    likeness: tuple[int, ...] | None = None
    """Equal for rows whose texts are duplicates or near-duplicates, once `compared` has set it."""

    @cached_property
    def wording(self) -> str | None:
        """Equal for rows whose texts differ only in case, spacing or punctuation."""
        return "\t".join(sorted(map(duplicate_key, self.fields.values()))).strip() or None


@dataclass(frozen=True)
class Source:
    rows: list[Row]
    labels: LabelSet
    reading: str


def read_source(
    path: Path,
    options: SourceOptions,
    labels: LabelSet | None,
    gold_file: Path | None = None,
    *,
    to_split: bool = False,
) -> Source:
    """The labels are in the file itself, or in `gold_file` under the same ids."""
    table = labelled_table(path, options)
    columns = columns_of(table)
    matched_by = ""
    if gold_file:
        gold = read_gold(gold_file, _by_name(options), label_set=labels)
        ids, answers = _ids_for(gold.expected, columns, options), None
        codes, matched_by = _in_order_of(columns, ids, gold)
    else:
        gold, ids, answers = gold_in(columns, options, labels)
        codes = gold.codes
    labels = gold.expected.labels
    groups = _group_column(table, columns, answers, options.group_column, to_split)
    texts = _text_columns(table, [c for c in columns if c not in (answers, groups)], ids, options)
    if ids in texts or (ids is groups and not options.id_column and not gold_file):
        ids = None
    if blank := [column for column in texts if not any(column.sample)]:
        raise InputError(f"{table.name}: {titles(blank)} is empty. Name the texts with --text.")

    names = [column.name or column.title for column in texts] if len(texts) > 1 else ["text"]
    cells = [column.cells.to_pylist() for column in texts]
    own_ids, own_groups = (c.bare.to_pylist() if c else [""] * len(table) for c in (ids, groups))
    rows = [
        Row(
            table.line(row),
            own_ids[row] or None,
            {name: canonical(own[row]) for name, own in zip(names, cells, strict=False)},
            labels.names[code],
            own_groups[row].casefold() or None,
        )
        for row, code in enumerate(codes)
    ]
    used: dict[str, Sequence[Column | None]] = {
        "texts": texts,
        "labels": [answers],
        "ids": [ids],
        "groups": [groups],
    }
    parts = [
        f"{role} from {', '.join(column.title for column in own if column)}"
        for role, own in used.items()
        if any(own)
    ]
    parts += [f"labels from {gold_file}, matched by {matched_by}"] if gold_file else []
    parts += [f"encoding guessed as {table.encoding}"] if table.encoding else []
    return Source(rows, labels, f"{table.name}: {len(rows):,} rows, {', '.join(parts)}.")


def compared(subtasks: Sequence[Sequence[Source]]) -> list[list[Source]]:
    """The same sources, with each row's `likeness`. Rows are alike if all their texts are."""
    texts = [
        (text, number)
        for number, sources in enumerate(subtasks)
        for source in sources
        for row in source.rows
        for text in row.fields.values()
    ]
    kinds = iter(find_copies([text for text, _ in texts]).alike([number for _, number in texts]))

    def marked(row: Row) -> Row:
        likeness = tuple(sorted(islice(kinds, len(row.fields))))
        return replace(row, likeness=likeness if any(row.fields.values()) else None)

    return [[replace(s, rows=list(map(marked, s.rows))) for s in own] for own in subtasks]


def _by_name(options: SourceOptions) -> FileOptions:
    """For a gold file of its own, whose columns stand elsewhere than the test file's."""
    given = (options.id_column, options.label_column)
    return FileOptions(*(None if not name or name.isdecimal() else name for name in given))


def _in_order_of(columns: list[Column], ids: Column | None, gold: Gold) -> tuple[Codes, str]:
    """The gold is matched to the test file as a run is to the gold. Also gives what matched."""
    table, given = columns[0].table, gold.expected
    cells = {"label": [given.labels.names[code] for code in gold.codes]}
    cells |= {f"column {n}": other.to_pylist() for n, other in enumerate(given.stand_ins, 1)}
    wanted = None
    if given.ids is not None:
        cells["id"], wanted = given.ids.to_pylist(), ids.bare if ids else None
    others = stand_ins_among([c for c in columns if wanted is None or c is not ids])
    expected = Expected(table.name, given.labels, len(table), wanted, stand_ins=others)
    options = RunOptions(label_column="label")
    run = read_run(json.dumps(cells).encode(), expected, options, name=given.name)
    shared = "id" if wanted is not None else "a column that both have"
    return run.codes, shared if run.reading.id_column else "position"


def _ids_for(gold: Expected, columns: list[Column], options: SourceOptions) -> Column | None:
    """The test file's ids: those of the separate gold file, if that has any."""
    table = columns[0].table
    if options.id_column:
        return columns[table.index(options.id_column)]
    if gold.ids is None:
        return id_column([column for column in columns if column.names_items])
    known = set(gold.ids.to_pylist())
    best = max(columns, key=lambda column: len(known.intersection(column.sample)))
    if known.isdisjoint(best.sample):
        raise InputError(f"{table.name} has none of the ids in {gold.name}. Are they a pair?")
    return best


def _group_column(
    table: Table, columns: list[Column], answers: Column | None, named: str | None, required: bool
) -> Column | None:
    keys = {column_key(column.name) for column in columns}
    if named and (required or named.isdecimal() or column_key(named) in keys):
        return columns[table.index(named)]
    titles = group_headings(table) if named != "" else []
    found = (c for title in titles for c in columns if c.name.strip() == title)
    return next((column for column in found if column is not answers), None)


def _text_columns(
    table: Table, columns: list[Column], ids: Column | None, options: SourceOptions
) -> list[Column]:
    """A second column of prose may be an annotator's reasons, so it is never guessed which."""
    if options.text_columns:
        places = [table.index(name) for name in options.text_columns]
        chosen = [column for column in columns if column.place in places]
        if len(chosen) < len(set(places)):
            raise InputError(f"{table.name}: --text names the column of labels or groups.")
        if len(chosen) > 1 and {"id", "label", "group"} & {column.name for column in chosen}:
            raise InputError(f"{table.name}: rename the texts called id, label or group.")
        return chosen
    found = (
        [column for column in columns if column_key(column.name) == "text"]
        or [column for column in columns if column.role is Role.TEXT and _is_prose(column)]
        or [c for c in columns if c is not ids and c.role is not Role.REMARK and _is_prose(c)]
    )
    if len(found) > 1:
        raise InputError(
            f"{table.name}: the texts could be in {titles(found)}. "
            "Name each column that participants are to get with --text."
        )
    return found


def _is_prose(column: Column) -> bool:
    wordy = sum(" " in cell or not cell.isascii() for cell in column.sample)
    return 2 * wordy > len(column.sample) and column.variety > 0.25
