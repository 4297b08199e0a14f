"""Whether a file is a run. `validate`, `task submit` and the Codabench program all ask here.

It needs no gold, and imports nothing beyond what reading a table does.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Self

import numpy as np

from deceptbench.base.errors import InputError
from deceptbench.scoring.expected import Expected
from deceptbench.scoring.labels import LabelSet
from deceptbench.scoring.runs import Invalid, Run, RunOptions, read_run
from deceptbench.tables.archives import container, opened, read_members, unpack
from deceptbench.tables.arrays import positions, trimmed
from deceptbench.tables.limits import check_bytes
from deceptbench.tables.read import read_table
from deceptbench.tables.table import quoted

FORMAT = 1
FORM_FILE = "kit.json"
OVERALL = "overall"
_RUN_SUFFIXES = {".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".xls", ".zip", ".gz", ".tar"}


@dataclass(frozen=True)
class SubtaskForm:
    ids: list[str]
    labels: list[str]
    aliases: dict[str, str]

    def __post_init__(self) -> None:
        cells = [*self.ids, *self.labels, *self.aliases.values()]
        if not self.ids or not all(isinstance(cell, str) for cell in cells):
            raise TypeError("A subtask needs ids, and its ids and labels are text.")


@dataclass(frozen=True)
class Form:
    """What runs must look like. It is all that a kit says about the test items."""

    subtasks: Mapping[str, SubtaskForm]
    invalid: Invalid

    @cached_property
    def expected(self) -> dict[str, Expected]:
        return {
            name: Expected.of(name, own.ids, LabelSet(tuple(own.labels), own.aliases))
            for name, own in self.subtasks.items()
        }

    @cached_property
    def shares_ids(self) -> bool:
        sets = [set(own.ids) for own in self.subtasks.values()]
        return sum(map(len, sets)) > len(set().union(*sets))

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False) + "\n"

    @classmethod
    def parse(cls, content: bytes, name: str) -> Self:
        try:
            fields = json.loads(content)
            version = fields["format"]
            if version == FORMAT:
                subtasks = {key: SubtaskForm(**own) for key, own in fields["subtasks"].items()}
                if not subtasks or fields["invalid"] not in ("refuse", "wrong"):
                    raise ValueError(name)
                return cls(subtasks, fields["invalid"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{name} is damaged. Download the kit again.") from None
        raise InputError(f"{name} has format {version!r}. Upgrade deceptbench.")

    def subtask(self, name: str) -> str:
        if (key := name.strip().lower()) not in self.subtasks:
            raise InputError(
                f"There is no subtask {quoted(name)}. Choose among {', '.join(self.subtasks)}."
            )
        return key


@dataclass(frozen=True, eq=False)
class Checked:
    subtask: str
    run: Run
    member: str | None
    """Its name in the archive, where that holds several runs."""


def read_kit(kit: Path) -> Form:
    """The form in a kit's folder or zip."""
    found = read_members(kit, wanted=lambda name: PurePosixPath(name).name == FORM_FILE)
    if len(found) != 1:
        raise InputError(f"{kit} is not a kit. Name the folder or zip that holds one {FORM_FILE}.")
    return Form.parse(found.popitem()[1], f"{FORM_FILE} in {kit}")


def file_bytes(path: Path) -> bytes:
    """Read once, so that what is checked is what is kept."""
    with opened(path, str(path)) as stream:
        check_bytes(stream.seek(0, 2), str(path))
        stream.seek(0)
        return stream.read()


def check(form: Form, source: Path | bytes, name: str, subtask: str | None = None) -> list[Checked]:
    """The runs in a file or folder. If one of them is not valid, none is taken."""
    subtask = subtask and form.subtask(subtask)
    members = _members(form, source, name)
    if len(members) < 2:
        return [Checked(*_read(form, source, name, subtask, [name, *members]), None)]
    found, problems = [], []
    for member, content in members.items():
        shown = f"{quoted(member)[1:-1]} in {name}"
        try:
            found.append(Checked(*_read(form, content, shown, subtask, [member]), member))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return found


def is_run(form: Form, name: str, content: bytes) -> bool:
    """Whether a file is meant as a run, valid or not, unlike a paper or a note beside it."""
    path = PurePosixPath(name)
    if path.name.startswith((".", "~$")):
        return False
    return path.suffix.lower() in _RUN_SUFFIXES or any(_known_ids(form, content).values())


def natural(name: str) -> str:
    """A sorting key under which run2 comes before run10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(30), name.casefold())


def _members(form: Form, source: Path | bytes, name: str) -> dict[str, bytes]:
    if isinstance(source, Path):
        members = read_members(source)
    else:
        with opened(source, name) as stream:
            packed = container(stream) in ("zip", "tar")
            members = unpack(stream, name, wanted=bool) if packed else {}
    names = sorted(members, key=natural)
    return {member: members[member] for member in names if is_run(form, member, members[member])}


def _read(
    form: Form, source: Path | bytes, name: str, subtask: str | None, paths: list[str]
) -> tuple[str, Run]:
    subtask = subtask or _subtask_of(form, source, name, paths)
    others = {other: own.ids for other, own in form.subtasks.items() if other != subtask}
    options = RunOptions(invalid=form.invalid)
    try:
        return subtask, read_run(source, form.expected[subtask], options, name=name, others=others)
    except InputError as error:
        raise InputError(_without_options(str(error))) from None


def _without_options(message: str) -> str:
    """The remedies name options of `score`. A task has none, so that all read a run alike."""
    message = re.sub(r", (or|translate) [a-z ]+--[a-z].*", ".", message)
    return message.replace("with --label-column", "'prediction' in a header")


def _subtask_of(form: Form, source: Path | bytes, name: str, paths: list[str]) -> str:
    if len(form.subtasks) == 1 or not form.shares_ids:
        known = _known_ids(form, source) if len(form.subtasks) > 1 else {}
        return max(form.subtasks, key=lambda subtask: known.get(subtask, 0))
    # Here a run that was cut short could pass for a whole one of a smaller subtask.
    words = " ".join(PurePosixPath(path).stem for path in paths).lower()
    named = [s for s in form.subtasks if re.search(rf"(?<![a-z0-9]){s}(?![a-z0-9])", words)]
    if len(named) != 1:
        raise InputError(
            f"{name}: the subtasks share ids, so put one of {', '.join(form.subtasks)} in the "
            "file's name, or give --subtask."
        )
    return named[0]


def _known_ids(form: Form, source: Path | bytes) -> dict[str, int]:
    """How many cells hold an id of each subtask."""
    try:
        table = read_table(source, is_header=lambda row: False, short_rows=True)
    except InputError:
        return {}
    return {
        name: sum(
            int(np.count_nonzero(positions(trimmed(column), expected.ids) >= 0))
            for column in table.columns
        )
        for name, expected in form.expected.items()
    }
