"""Setting a shared task up: its folder, its kit and its Codabench bundle."""

import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from deceptbench.base.errors import InputError
from deceptbench.base.files import self_ignoring, write_atomic
from deceptbench.base.paths import typed_path
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.catalog import Catalog
from deceptbench.scoring.labels import LabelSet
from deceptbench.scoring.metrics import Metric
from deceptbench.tables.table import quoted
from deceptbench.tasks import drawing
from deceptbench.tasks.codabench import write_bundle
from deceptbench.tasks.kit import kit_files
from deceptbench.tasks.leaks import ids_reveal_labels, in_manifests
from deceptbench.tasks.packing import write_zip
from deceptbench.tasks.parts import check_parts
from deceptbench.tasks.rules import Counted, Missing, checked_rules, rules_text
from deceptbench.tasks.sources import Row, SourceOptions, read_source
from deceptbench.tasks.stored import write_stored
from deceptbench.tasks.task import Task, TaskFolder, load_task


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
    """Test items whose text is also in training data. The kit leaves those training rows out."""
    in_manifests: dict[str, list[int]]
    """Test items whose label anyone can look up in a shipped manifest, by dataset."""
    repeated_ids: int
    shared_groups: int
    """Groups with both training and test items."""
    ids_reveal_labels: bool


@dataclass(frozen=True)
class NewTask:
    name: str
    rules: Path
    private: Path
    subtasks: dict[str, SubtaskReport]


@dataclass(frozen=True)
class _Data:
    labels: LabelSet
    training: list[Row]
    test: list[Row]
    read: list[str]


def new_task(
    name: str,
    subtasks: Mapping[str, SubtaskFiles],
    *,
    title: str | None = None,
    metric: Metric = "macro_f1",
    deadline: str | None = None,
    timezone: str = "UTC",
    max_runs: int | None = None,
    counted: Counted = "last",
    missing_subtask: Missing = "zero",
    public_share: float = 0,
    test_share: float = 0.2,
    keep_ids: bool = False,
    labels: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    files: SourceOptions | None = None,
    workspace: PathLike | None = None,
) -> NewTask:
    """Make `tasks/NAME/`, with the rules in `task.toml` and the data in its private folder.

    Args:
        test_share: of a file that is split.
        keep_ids: hand out the files' own ids instead of random ones.
        labels: all the labels. Default: those in the training file.
        mapping: what the files' values mean, such as {"0": "truthful", "1": "deceptive"}.
        files: columns, separator and encoding, where the files are ambiguous.
    """
    folder = TaskFolder(Workspace.at(workspace), _checked_name(name))
    mapping = mapping or {}
    names = labels or sorted(set(mapping.values()))
    stated = LabelSet(tuple(n.strip() for n in names)).mapped(mapping) if names else None
    aliases = dict(stated.aliases) if stated else {}
    fields = {
        "title": title or name,
        "metric": metric,
        "timezone": timezone,
        "counted": counted,
        "missing_subtask": missing_subtask,
        "public_share": public_share,
        "subtasks": [{"name": _checked_name(own), "aliases": aliases} for own in subtasks],
        "phases": [{"name": "evaluation", "deadline": deadline, "max_runs": max_runs}],
    }
    rules = checked_rules(fields, "the task's options")
    data = {
        subtask.name: _read(
            subtask.name, own, files or SourceOptions(), stated, test_share, keep_ids
        )
        for subtask, own in zip(rules.subtasks, subtasks.values(), strict=True)
    }
    if files and files.group_column and not any(r.group for d in data.values() for r in d.test):
        raise InputError(f"No test file has a column {quoted(files.group_column)} for --group.")
    tests = {own: drawing.shuffled(data[own].test, keep_ids=keep_ids) for own in data}
    label_names = {own: data[own].labels.names for own in data}
    task = Task(folder, rules, drawing.draw_items(tests, label_names, keep_ids=keep_ids), ())
    check_parts(task)

    tested = {row.wording for rows in tests.values() for row in rows} - {None}
    training = {own: [r for r in data[own].training if r.wording not in tested] for own in data}
    _create(task, training, tests)
    trained = {row.wording for own in data.values() for row in own.training} - {None}
    reports = {
        own: replace(_report(task, own, data[own], trained), training=len(training[own]))
        for own in data
    }
    return NewTask(folder.name, folder.rules, folder.private, reports)


def write_kit(name: str, out: PathLike | None = None, *, workspace: PathLike | None = None) -> Path:
    """Write what participants get to a folder or a `.zip`. Default: `tasks/NAME/kit`."""
    task = load_task(TaskFolder.find(Workspace.at(workspace), name))
    files = kit_files(task)
    # Git ignores the default place, since the test texts are secret until their release.
    target = typed_path(out) if out else self_ignoring(task.folder.kit)
    if target.suffix.lower() == ".zip":
        write_zip(target, files)
        return target
    present = {p.relative_to(target).as_posix() for p in target.rglob("*") if p.is_file()}
    if out and (strays := present - set(files)):
        raise InputError(
            f"{target} holds {quoted(min(strays))}, which would go out with the kit. "
            "Name an empty folder."
        )
    for member, text in files.items():
        write_atomic(target / member, text)
    return target


def write_codabench(
    name: str, *, libraries: PathLike | None = None, workspace: PathLike | None = None
) -> Path:
    """Write a Codabench bundle. It holds gold, so it goes into the private folder.

    `libraries` is a folder of the scorer's libraries for x86-64 Linux, needed on other platforms.
    """
    folder = TaskFolder.find(Workspace.at(workspace), name)
    with folder.locked():
        task = load_task(folder)
    return write_bundle(task, typed_path(libraries) if libraries else None)


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", key := name.strip().lower()):
        raise InputError(f"{quoted(name)} cannot be a name. Use up to 64 of a-z, 0-9, - and _.")
    return key


def _read(
    name: str,
    files: SubtaskFiles,
    options: SourceOptions,
    labels: LabelSet | None,
    test_share: float,
    keep_ids: bool,
) -> _Data:
    train, test, gold, whole = (path and typed_path(path) for path in vars(files).values())
    if whole and not (train or test):
        sources = [read_source(whole, options, labels, gold or None, to_split=True)]
        training, tested = drawing.split(sources[0].rows, test_share)
    elif test and not whole:
        sources = [read_source(train, options, labels)] if train else []
        training, labels = (sources[0].rows, sources[0].labels) if sources else ([], labels)
        sources.append(read_source(test, options, labels, gold or None))
        tested = sources[-1].rows
    else:
        raise InputError(f"Give {name} either a test file (--test) or one to split (--split).")
    if keep_ids and tested[0].id is None:
        raise InputError(f"{test or whole} has no ids to keep. Name their column with --id.")
    if not all(row.fields for row in (*training[:1], *([] if keep_ids else tested[:1]))):
        raise InputError(
            f"No column of texts was found for {name}. Name it with --text, or give only the test "
            "labels with --keep-ids if participants have the texts already."
        )
    if len(sources[-1].labels.names) < 2:
        raise InputError(f"{name} has only the label {sources[-1].labels}. Give --labels.")
    return _Data(sources[-1].labels, training, tested, [source.reading for source in sources])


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


def _report(task: Task, name: str, data: _Data, trained: set[str | None]) -> SubtaskReport:
    known = in_manifests(data.test, Catalog(task.folder.workspace))
    groups = [{row.group for row in rows if row.group} for rows in (data.training, data.test)]
    return SubtaskReport(
        labels=data.labels.names,
        training=len(data.training),
        test=len(data.test),
        read=data.read,
        in_training=[row.line for row in data.test if row.wording in trained],
        in_manifests={dataset: [row.line for row in rows] for dataset, rows in known.items()},
        repeated_ids=sum(n > 1 for n in Counter(r.id for r in data.test if r.id).values()),
        shared_groups=len(groups[0] & groups[1]),
        ids_reveal_labels=ids_reveal_labels(task.items[name]),
    )
