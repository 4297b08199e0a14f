"""Company, a full disk, a read-only folder, and odd paths."""

import json
import shutil
import subprocess

import pytest

from faults.places import Place

RECEIVED = "--received '2026-06-20 12:00'"
SUBMIT = "submit ../inputs/seed0.csv -d cafes --name another"
WRITING = (
    "run -d cafes -s random --jobs 1",
    SUBMIT,
    f"task submit spring ../inputs/spring.csv --team Delta {RECEIVED}",
    "datasets add more ../inputs/cafes.csv --no-audit",
)
READING = (
    *("leaderboard", "leaderboard --check", "leaderboard --task spring", "history"),
    *("compare cue majority -d cafes", "score ../inputs/seed0.csv -d cafes"),
    *("datasets list", "datasets show cafes", "systems list", "task status autumn"),
    "validate ../inputs/autumn.csv --kit tasks/autumn/kit",
)


@pytest.fixture(scope="module")
def one_by_one(template, tmp_path_factory):
    place = template.copy(tmp_path_factory.mktemp("calm") / "place")
    for command in WRITING:
        place.do(command)
    return place.outcome()


def assert_all_worked(ended):
    assert [each.status for each in ended] == [0] * len(ended), [each.err for each in ended]
    assert "did not take" not in "".join(each.err for each in ended)


def test_four_commands_at_once_end_as_they_do_one_by_one(place, one_by_one):
    assert_all_worked(place.at_once(*WRITING))
    assert place.outcome() == one_by_one


@pytest.mark.parametrize("command", WRITING[1:], ids=lambda command: command.split()[0])
def test_one_command_four_times_at_once_counts_once(place, tmp_path, command):
    calm = place.copy(tmp_path / "calm")
    calm.do(command)
    assert_all_worked(place.at_once(*[command] * 4))
    assert place.outcome() == calm.outcome()


def test_a_workspace_moves_to_a_path_of_any_characters(place, tmp_path, one_by_one):
    home = tmp_path / "odd"
    odd = Place(place.launcher, shutil.move(place.root, home / "كشف الكذب? a%20b [1]* #'{x}"))
    assert_all_worked([*odd.at_once(*READING), *map(odd.do, WRITING)])
    assert odd.outcome() == one_by_one
    assert list(home.iterdir()) == [odd.root]
    assert not place.root.exists()


def test_a_read_only_workspace_can_be_read_and_says_why_it_cannot_be_written(place):
    before = place.files("**/*")
    subprocess.run(["chmod", "-R", "a-w", place.root], check=True)
    try:
        assert_all_worked(place.at_once(*READING, unprivileged=True))
        for ended in place.at_once(*WRITING, unprivileged=True):
            assert (ended.status, "Permission denied" in ended.err) == (2, True), ended.err
            assert str(place.root) in ended.err
    finally:
        subprocess.run(["chmod", "-R", "u+w", place.root], check=True)
    assert place.files("**/*") == before


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("free", [0, 16_384])
def test_a_disk_that_is_really_full_is_named_and_spoils_nothing(
    place, small_disk, one_by_one, free
):
    full, filler = place.copy(small_disk / "place"), small_disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - free))
    ended = [full.attempt(command) for command in WRITING]
    assert {each.status for each in ended} <= {0, 2}
    assert any("No space left" in each.err for each in ended)
    assert all(str(full.root) in each.err for each in ended if each.status)
    assert json.loads(full.do("leaderboard --json").out)["results"]
    filler.unlink()
    assert_all_worked([full.do(command) for command in WRITING])
    assert full.outcome() == one_by_one
