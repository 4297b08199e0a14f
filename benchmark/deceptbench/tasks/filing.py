"""From a delivered file to facts. All of it happens under the task's lock."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePosixPath
from typing import NamedTuple

from deceptbench.base.errors import InputError
from deceptbench.tasks.inbox import LOG, Delivery
from deceptbench.tasks.intake import check, file_bytes, is_run
from deceptbench.tasks.ledger import Received
from deceptbench.tasks.task import Task
from deceptbench.tasks.times import now, shown
from deceptbench.tasks.verdicts import LONGEST_NAME, clean_name

_CLOCK_SKEW = timedelta(minutes=5)


class Filed(NamedTuple):
    task: Task
    numbers: list[int]
    refused: dict[str, str]
    passed_over: list[str]


def file_all(task: Task, deliveries: Sequence[Delivery]) -> Filed:
    """A file that is refused stops no other."""
    numbers, refused, passed_over = [], {}, []
    for delivery in deliveries:
        path = delivery.path
        try:
            if path.is_symlink() or not path.is_file():
                raise InputError(f"{path} is not a plain file. Put the run itself there.")
            content = file_bytes(path)
            if delivery.listed or is_run(task.form, path.name, content):
                task, filed = file_delivery(task, delivery, content)
                numbers += filed
            else:
                passed_over.append(str(path))
        except InputError as error:
            refused[str(path)] = str(error)
    return Filed(task, numbers, refused, passed_over)


def file_delivery(task: Task, delivery: Delivery, content: bytes) -> tuple[Task, list[int]]:
    """The task with the file's runs, and their numbers."""
    numbers = []
    for event in _events(task, delivery, content):
        if (number := _filed_already(task, event)) is None:
            task = task.record(event)
        numbers.append(number or len(task.facts))
    return task, numbers


def _filed_already(task: Task, new: Received) -> int | None:
    """The number that this very delivery has, as when an inbox is gone through again."""

    def identity(run: Received) -> tuple[object, ...]:
        return run.team, run.subtask, run.sha256, run.member, run.received

    for verdict in reversed(task.verdicts):
        if identity(verdict.run) == identity(new):
            # A withdrawal may have made room for it since.
            fits = verdict.state == "over quota" and task.after(new).verdicts[-1].spent
            return None if fits else verdict.number
    return None


def _events(task: Task, delivery: Delivery, content: bytes) -> list[Received]:
    path, ledger = delivery.path, task.folder.ledger
    if not delivery.team:
        raise InputError(f"{path} has no team. Give --team, or in an inbox a folder per team.")
    if delivery.received is None:
        raise InputError(f"{path} is not in the inbox's `{LOG}` table. Add it, with its time.")
    if delivery.received > now() + _CLOCK_SKEW:
        time = shown(delivery.received, task.rules.zone)
        raise InputError(f"{path}: {time} is in the future. Check the date and its time zone.")
    team = clean_name(delivery.team, "team")
    found = check(task.form, content, str(path), delivery.subtask)
    stems = [PurePosixPath(each.member or path.name).stem[:LONGEST_NAME] for each in found]
    names = [clean_name(delivery.run or stem.strip("_- ") or "run", "run") for stem in stems]
    original = ledger.keep(content)
    return [
        Received(
            team=task.team(team) or team,
            subtask=each.subtask,
            name=name,
            received=delivery.received,
            file=path.name.encode(errors="replace").decode(),
            member=each.member and each.member.encode(errors="replace").decode(),
            sha256=original,
            predictions=ledger.keep_predictions(each.run.codes),
            public_share=task.rules.public_share,
        )
        for each, name in zip(found, names, strict=True)
    ]
