"""From the organiser's files to a new task, with nothing of its test items in training."""

import shutil
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from deceptbench.base.errors import InputError
from deceptbench.base.files import write_atomic
from deceptbench.base.paths import typed_path
from deceptbench.base.workspace import PathLike
from deceptbench.corpora.catalog import Catalog
from deceptbench.scoring.labels import LabelSet
from deceptbench.tables.table import quoted
from deceptbench.tasks import drawing
from deceptbench.tasks.leaks import ids_reveal_labels, in_manifests
from deceptbench.tasks.parts import check_parts
from deceptbench.tasks.rules import Rules
from deceptbench.tasks.rules_file import rules_text
from deceptbench.tasks.sources import Row, Source, SourceOptions, compared, read_source
from deceptbench.tasks.stored import write_stored
from deceptbench.tasks.task import Task, TaskFolder


@dataclass(frozen=True)
class SubtaskFiles:
    """A test file, with or without a training file; or one file to split."""

    train: PathLike | None = None
    test: PathLike | None = None
    gold: PathLike | None = None
    """The test labels, where the test file lacks them."""
    split: PathLike | None = None


@dataclass(frozen=True)
class SubtaskReport:
    """Test items are given by their lines in the organiser's file."""

    labels: tuple[str, ...]
    training: int
    test: int
    read: list[str]
    in_training: list[int]
    """Test items with a duplicate or near-duplicate in training. The kit leaves those out."""
    in_manifests: dict[str, list[int]]
    """Test items whose label anyone can look up in a shipped manifest, by dataset."""
    repeated_ids: int
    shared_groups: int
    """Groups with both training and test items."""
    ids_reveal_labels: bool


@dataclass(frozen=True)
class Preparation:
    """How the files are read and divided."""

    options: SourceOptions
    labels: LabelSet | None
    test_share: float
    keep_ids: bool


@dataclass(frozen=True)
class _Data:
    sources: list[Source]
    training: list[Row]
    test: list[Row]

    @property
    def labels(self) -> tuple[str, ...]:
        return self.sources[-1].labels.names


def prepare(
    folder: TaskFolder, rules: Rules, files: Sequence[SubtaskFiles], how: Preparation
) -> dict[str, SubtaskReport]:
    """Create the task. `files` are in the order of the rules' subtasks."""
    names = [subtask.name for subtask in rules.subtasks]
    read = compared([_read(name, own, how) for name, own in zip(names, files, strict=True)])
    data = {
        name: _divided(sources, how.test_share if own.split else None)
        for name, own, sources in zip(names, files, read, strict=True)
    }
    column = how.options.group_column
    if column and not any(row.group for own in data.values() for row in own.test):
        raise InputError(f"No test file has a column {quoted(column)} for --group.")
    tests = {name: drawing.shuffled(data[name].test, keep_ids=how.keep_ids) for name in names}
    labels = {name: data[name].labels for name in names}
    task = Task(folder, rules, drawing.draw_items(tests, labels, keep_ids=how.keep_ids), ())
    check_parts(task)
    tested = {row.likeness for rows in tests.values() for row in rows} - {None}
    kept = {name: [r for r in data[name].training if r.likeness not in tested] for name in names}
    _create(task, kept, tests)
    trained = {row.likeness for own in data.values() for row in own.training} - {None}
    return {name: _report(task, name, data[name], len(kept[name]), trained) for name in names}


def _read(name: str, files: SubtaskFiles, how: Preparation) -> list[Source]:
    """The training file, if there is one, and then the file with the test items."""
    train, test, gold, whole = (typed_path(path) if path else None for path in vars(files).values())
    if whole and not (train or test):
        sources = [read_source(whole, how.options, how.labels, gold, to_split=True)]
    elif test and not whole:
        sources = [read_source(train, how.options, how.labels)] if train else []
        labels = sources[0].labels if sources else how.labels
        sources.append(read_source(test, how.options, labels, gold))
    else:
        raise InputError(f"Give {name} either a test file (--test) or one to split (--split).")
    if how.keep_ids and sources[-1].rows[0].id is None:
        raise InputError(f"{test or whole} has no ids to keep. Name their column with --id.")
    handed_out = sources[:-1] if how.keep_ids and test else sources
    if not all(source.rows[0].fields for source in handed_out):
        raise InputError(
            f"No column of texts was found for {name}. Name it with --text, or give only the test "
            "labels with --keep-ids if participants have the texts already."
        )
    if len(sources[-1].labels.names) < 2:
        raise InputError(f"{name} has only the label {sources[-1].labels}. Give --labels.")
    return sources


def _divided(sources: list[Source], test_share: float | None) -> _Data:
    if test_share is not None:
        return _Data(sources, *drawing.split(sources[0].rows, test_share))
    return _Data(sources, sources[0].rows if len(sources) > 1 else [], sources[-1].rows)


def _create(task: Task, training: Mapping[str, list[Row]], tests: Mapping[str, list[Row]]) -> None:
    """The rules are written last: until then there is no task, and a new attempt starts afresh."""
    folder = task.folder
    with folder.locked():
        if folder.rules.exists() or folder.ledger.facts():
            raise InputError(f"The task {task.name} exists, in {folder.root}. Choose another name.")
        shutil.rmtree(folder.private / "subtasks", ignore_errors=True)
        for name, items in task.items.items():
            texts = drawing.kit_texts(training[name], tests[name], items.ids)
            write_stored(items, folder.items(name))
            write_stored(texts, folder.texts(name))
        write_atomic(folder.rules, rules_text(task.rules))


def _report(
    task: Task, name: str, data: _Data, handed_out: int, trained: Container[object]
) -> SubtaskReport:
    known = in_manifests(data.test, Catalog(task.folder.workspace))
    groups = [{row.group for row in rows if row.group} for rows in (data.training, data.test)]
    return SubtaskReport(
        labels=data.labels,
        training=handed_out,
        test=len(data.test),
        read=[source.reading for source in data.sources],
        in_training=[row.line for row in data.test if row.likeness in trained],
        in_manifests={dataset: [row.line for row in rows] for dataset, rows in known.items()},
        repeated_ids=sum(n > 1 for n in Counter(r.id for r in data.test if r.id).values()),
        shared_groups=len(groups[0] & groups[1]),
        ids_reveal_labels=ids_reveal_labels(task.items[name]),
    )
