"""No score on a gold that has been corrected stays in MLflow unmarked."""

import pytest

from deceptbench.api.boards import leaderboard
from deceptbench.api.mlflow import mlflow_pull, mlflow_push


def scores(lab, uri=None):
    runs = lab.runs(uri, of="ours")
    for run in runs:
        assert (run.data.tags["deceptbench.gold"] == "outdated") == ("[" in run.info.run_name)
    accuracies = [pytest.approx(run.data.metrics["accuracy"]) for run in runs]
    return list(zip(lab.names(uri, of="ours"), accuracies, strict=True))


def test_a_run_rescores_its_own_records_and_marks_the_rest_until_a_push(lab):
    lab.own_dataset()
    a, b = (lab.record(name, wrong=0, on="ours") for name in "ab")
    lab.log(a, b)
    lab.own_dataset(corrected=4)
    right = leaderboard("ours", workspace=lab.root)[0].rows[0].result.accuracy
    assert right == pytest.approx(1 - 4 / len(lab.dataset("ours").tested))

    lab.log(a)
    assert scores(lab) == [("[outdated] b", 1), ("a", right)]
    lab.own_dataset()  # The correction is taken back.
    lab.log(a)
    assert scores(lab) == [("a", 1), ("b", 1)]
    lab.own_dataset(corrected=4)
    assert mlflow_push(workspace=lab.root).sent == 2
    assert scores(lab) == [("a", right), ("b", right)]


def test_a_workspace_that_lacks_the_correction_cannot_undo_it(lab, other, server, cli, tmp_path):
    lab.own_dataset()
    lab.record("a", wrong=0, on="ours")
    mlflow_push(server, workspace=lab.root)
    mlflow_pull(server, workspace=other.root)
    mlflow_push(server, workspace=other.root)
    lab.own_dataset(corrected=4)
    right = 1 - 4 / len(lab.dataset("ours").tested)
    mlflow_push(server, workspace=lab.root)

    other.record("b", wrong=0, on="ours")
    assert "this workspace lacks" in cli("-w", other.root, "mlflow", "push", server).err
    assert scores(lab, server) == [("[outdated] b", 1), ("a", right)]
    kept = other.files("datasets")
    assert "another card or manifest of ours" in cli("-w", other.root, "mlflow", "pull", server).err
    assert other.files("datasets") == kept

    (other.workspace.datasets / "ours").rename(tmp_path / "away")
    mlflow_pull(server, workspace=other.root)
    mlflow_push(server, workspace=other.root)
    assert scores(lab, server) == [("a", right), ("b", right)]
