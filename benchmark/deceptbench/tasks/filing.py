"""From a delivered file to facts. All of it happens under the task's lock."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from deceptbench.base.errors import InputError
from deceptbench.base.hashing import digest
from deceptbench.tasks.inbox import LOG, Delivery
from deceptbench.tasks.intake import check, file_bytes, is_run
from deceptbench.tasks.ledger import Received
from deceptbench.tasks.task import Task
from deceptbench.tasks.times import now, shown
from deceptbench.tasks.verdicts import LONGEST_NAME, Verdict, clean_name

_CLOCK_SKEW = timedelta(minutes=5)


class Filed(NamedTuple):
    task: Task
    numbers: list[int]
    refused: dict[str, str]
    passed_over: list[str]


def file_all(task: Task, deliveries: Sequence[Delivery]) -> Filed:
    """A file that is refused stops no other."""
    inbox = _Inbox(deliveries)
    numbers, refused, skipped = [], {}, []
    for delivery in deliveries:
        path = delivery.path
        try:
            content = _content(path)
            if delivery.listed or is_run(task.form, path.name, content):
                task, filed = file_delivery(task, delivery, content, inbox)
                numbers += filed
            else:
                skipped.append(delivery)
        except InputError as error:
            refused[str(path)] = str(error)
    passed_over = dict.fromkeys(str(each.path) for each in skipped)
    sending = {each.team for each in deliveries if str(each.path) not in passed_over}
    for each in skipped:
        if each.team and each.team not in sending and not task.team(each.team):
            del passed_over[str(each.path)]
            refused[str(each.path)] = (
                f"{each.path} does not look like a run, and {each.team} has no other file that "
                "does. Ask the team for a table of ids and predictions."
            )
    return Filed(task, numbers, refused, list(passed_over))


def _content(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise InputError(f"{path} is not a plain file. Put the run itself there.")
    return file_bytes(path)


@dataclass(frozen=True)
class _Inbox:
    deliveries: Sequence[Delivery]

    def overwritten(self, run: Received) -> bool:
        """Whether no file of the run's name has its content any more."""
        for each in self.deliveries:
            with suppress(InputError):
                if each.path.name == run.file and digest(_content(each.path), 64) == run.sha256:
                    return False
        return True


def file_delivery(
    task: Task, delivery: Delivery, content: bytes, inbox: _Inbox | None = None
) -> tuple[Task, list[int]]:
    """The task with the file's runs, and their numbers."""
    events = _events(task, delivery, content)
    known = [
        _filed_already(task, event) or (_seen_in(inbox, task, delivery, event) if inbox else None)
        for event in events
    ]
    numbers = []
    for event, number in zip(events, known, strict=True):
        if not number:
            task = task.record(event)
        numbers.append(number or len(task.facts))
    return task, numbers


def _filed_already(task: Task, new: Received) -> int | None:
    """The number that this very delivery has, as when an inbox is gone through again."""

    def identity(run: Received) -> tuple[object, ...]:
        return run.team, run.subtask, run.sha256, run.member, run.received

    found = next((v for v in reversed(task.verdicts) if identity(v.run) == identity(new)), None)
    return _unless_it_fits_now(task, found, new) if found else None


def _unless_it_fits_now(task: Task, verdict: Verdict, new: Received) -> int | None:
    """A withdrawal may have made room for a run that was over quota."""
    fits = verdict.state == "over quota" and task.after(new).verdicts[-1].spent
    return None if fits else verdict.number


def _seen_in(inbox: _Inbox, task: Task, delivery: Delivery, new: Received) -> int | None:
    """The number of a file whose time has changed and whose content has not.

    The reverse is refused: a file that was replaced must not keep the time of its first version.
    """
    place = new.team, new.subtask, new.file
    namesakes = [v for v in task.verdicts if (v.team, v.run.subtask, v.run.file) == place]
    for verdict in reversed(namesakes):
        run = verdict.run
        if run.sha256 == new.sha256:
            if delivery.timed_by_file and run.member == new.member:
                return _unless_it_fits_now(task, verdict, new)
        elif inbox.overwritten(run):
            if run.received == new.received and verdict.state != "withdrawn":
                raise InputError(
                    f"{delivery.path} has changed since it was filed as run {verdict.number}, and "
                    f"its time has not. Give the time of the new version in `{LOG}.csv`."
                )
            break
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
