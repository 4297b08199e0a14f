"""The workspace in tests/fixtures/format-1, which every later version must open as it is.

Never make it again: a new format gets a fixture of its own. Its 40 texts are model-written. Its
submitted runs were made by turning a known number of gold labels.
"""

from pathlib import Path

import pytest

from deceptbench.api.boards import leaderboard
from deceptbench.api.task_runs import task_status
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.loading import load
from deceptbench.results.store import RecordStore
from faults.places import unpack_fixture
from organising import scores


@pytest.fixture(autouse=True)
def opened(isolated, tmp_path, monkeypatch):
    root = unpack_fixture(tmp_path / "fixture")
    monkeypatch.setenv("DECEPTBENCH_CACHE", str(root / "store"))
    monkeypatch.chdir(root / "workspace")


def test_records_give_their_scores_and_history(cli):
    (board,) = leaderboard()
    assert scores(board) == {"by-post": 34 / 40, "cue": 23 / 40, "majority": 20 / 40}
    store = RecordStore(Workspace.at())
    old, new = sorted(
        (each for each in store.records("cafes") if each.record.system.name == "cue"),
        key=lambda each: each.record.supersedes,
    )
    assert new.record.supersedes == (old.id,)
    assert [each.record.rerun_of for each in store.reruns("cafes")] == [new.id]
    assert "55.0" in cli("history").out


def test_the_added_dataset_has_its_signature_and_texts():
    corpus = load("cafes")
    assert corpus.dataset.signature == "cafes/v1/texts:14946894/5-fold:c7ee21f5/gold:8ed8f9cb"
    rows = zip(corpus.texts, corpus.dataset.manifest.labels, strict=True)
    assert sum(("!" in text) == (label == "deceptive") for text, label in rows) == 23


def test_tasks_give_their_states_and_scores():
    states = [run.state for run in task_status("spring").runs]
    assert states == ["accepted", "accepted", "withdrawn", "late"]
    # They had 4 and 10 of 40 wrong. The amendment turned one of those, and dropped another item.
    assert scores(*leaderboard(task="spring")) == {"Alpha": 36 / 39, "Beta": 30 / 39}
    assert scores(*leaderboard(task="autumn")) == {"Alpha": 0.875, "Beta": 0.625}


def test_the_kit_validates_a_run_and_is_made_again_with_the_same_items(cli):
    assert cli("validate", "../inputs/spring.csv", "--kit", "tasks/spring/kit").status == 0
    assert cli("task", "kit", "spring", "--out", "kit").status == 0
    kept = Path("tasks/spring/kit/reviews/test.jsonl")
    assert Path("kit/reviews/test.jsonl").read_bytes() == kept.read_bytes()
