"""Going through an inbox again after it has been copied, added to or overwritten."""

import os
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from deceptbench import (
    InputError,
    SubtaskFiles,
    new_task,
    submit_to_task,
    task_boards,
    task_status,
    validate,
    wide_table,
    withdraw_run,
    write_kit,
)
from organising import corpus, kit_run, organise, scores, write_csv


def send(task, name, errors, day):
    path = write_csv(f"inbox/T/{name}", kit_run(task.kit, "news", errors))
    date(path, day)
    return path


def date(path, day):
    os.utime(path, (moment := datetime(2026, 6, day, tzinfo=UTC).timestamp(), moment))


def errors_on_the_board():
    submit_to_task("t", "inbox")
    return round(60 * (1 - scores(task_boards("t", private=True)[0])["T"]))


def states():
    return [run.state for run in task_status("t").runs]


@pytest.mark.parametrize("names", [("z.csv", "a.csv"), ("z/run.csv", "a/run.csv")])
def test_new_file_times_change_neither_the_run_that_counts_nor_a_withdrawal(names):
    task = organise()
    files = [send(task, names[0], 30, 1), send(task, names[1], 6, 2), send(task, "m.csv", 0, 3)]
    assert errors_on_the_board() == 0
    withdraw_run("t", 3)
    for path in files:
        date(path, 20)
    assert errors_on_the_board() == 6
    assert states() == ["accepted", "accepted", "withdrawn"]


def test_a_team_can_go_back_to_an_earlier_version_of_its_one_file():
    task = organise()
    for day, errors in enumerate((6, 30, 6), 1):
        send(task, "run.csv", errors, day)
        assert errors_on_the_board() == errors
    assert states() == ["accepted", "accepted", "repeat"]


def test_a_file_that_was_replaced_does_not_keep_its_listed_time():
    task = organise()
    send(task, "run.csv", 30, 1)
    write_csv("inbox/received.csv", [("file", "received"), ("T/run.csv", "2026-06-10 12:00")])
    assert errors_on_the_board() == 30
    send(task, "run.csv", 0, 1)
    [cause] = submit_to_task("t", "inbox").refused.values()
    assert "has changed since it was filed as run 1" in cause
    assert errors_on_the_board() == 30
    write_csv("inbox/received.csv", [("file", "received"), ("T/run.csv", "2026-06-11 12:00")])
    assert errors_on_the_board() == 0


ATTEMPTS = {
    "labels.txt": b"lie\ntruth\n" * 30,
    "runs.rar": b"Rar!\x1a\x07\x01\x00" + bytes(range(200)),
    "cut.json": b"[" + b'{"id": "i0", "prediction": "lie"}, ' * 40,
}


@pytest.mark.parametrize("name", ATTEMPTS)
def test_an_attempt_at_a_run_is_refused_and_never_passed_over(name):
    task = organise()
    good = send(task, "good.csv", 0, 1)
    Path("inbox/T", name).write_bytes(ATTEMPTS[name])
    Path("inbox/T/README").write_text("We tell a lie from the truth by its length.\n" * 3)
    report = submit_to_task("t", "inbox")
    assert ([*report.refused], report.passed_over) == ([f"inbox/T/{name}"], ["inbox/T/README"])
    with zipfile.ZipFile("runs.zip", "w") as archive:
        archive.write(good, good.name)
        archive.writestr(name, ATTEMPTS[name])
    with pytest.raises(InputError, match=name):
        validate("runs.zip", task.kit)


def test_a_team_that_sent_no_run_at_all_is_named():
    organise()
    Path("inbox/T").mkdir(parents=True)
    Path("inbox/T/link.txt").write_text("Our runs are on the shared drive.")
    assert "T has no other file" in submit_to_task("t", "inbox").refused["inbox/T/link.txt"]


def test_folders_tell_subtasks_that_share_ids():
    header, *rows = corpus("news", range(12))
    test = SubtaskFiles(test=write_csv("test.csv", [header, *rows]))
    new_task("t", {"one": test, "two": test}, keep_ids=True)
    for subtask in ("one", "two"):
        write_csv(f"runs/{subtask}/run1.csv", [("id", "label"), *((r[0], r[2]) for r in rows)])
    assert [run.subtask for run in validate("runs", write_kit("t"))] == ["one", "two"]


def test_a_withdrawal_can_be_undone_unless_its_place_is_taken(cli):
    task = organise(max_runs=1)
    task.submit("T", "news", 6)
    withdraw_run("t", 1)
    assert cli("task", "withdraw", "t", "1", "--undo", "--json").json["state"] == "accepted"
    withdraw_run("t", 1)
    later = task.submit("T", "news", 0).number
    with pytest.raises(InputError, match=f"Run {later} has taken the place of run 1"):
        withdraw_run("t", 1, undo=True)
    assert states() == ["withdrawn", "accepted"]


def test_the_table_for_the_paper_says_which_scores_it_has():
    organise(public_share=0.5, title="Lies").submit("T", "news", 0)
    table = wide_table(task="t").to_latex()
    for words in ("Lies, public share", "without a run scores 0", "task/t/overall/public"):
        assert words in table
