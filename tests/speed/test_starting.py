"""Commands with little to do, beside importing MLflow."""

import shutil
import sys

import pytest

import deceptbench
from speed.stopwatch import command, measure


def importing_mlflow(number):
    return [sys.executable, "-c", "import mlflow"]


@pytest.fixture(scope="session")
def workspaces(tmp_path_factory):
    return tmp_path_factory.mktemp("workspaces")


@pytest.fixture(params=["own results", "the checkout"])
def workspace(request, workspaces, warm):
    """One in which `deceptbench run` is done: at first empty, or with the shipped records."""
    folder = workspaces / request.param
    if not folder.exists():
        if request.param == "the checkout":
            for part in ("submissions", "leaderboards"):
                shutil.copytree(deceptbench.reference_workspace() / part, folder / part)
        for cache in list(workspaces.glob("*/.deceptbench/cache")):  # It spares the fitting.
            shutil.copytree(cache, folder / ".deceptbench" / "cache")
        measure(command("-w", folder, "run"))
    return folder


def records(workspace):
    return sorted(workspace.rglob("submissions/*/*.json"))


def test_a_run_with_nothing_to_do(race, workspace):
    before = records(workspace)
    ours, _ = race(
        f"idle run, {workspace.name} ({len(before)} records)",
        lambda n: command("-w", workspace, "run"),
        importing_mlflow,
        target=1,
        rounds=5,
    )
    assert "svm-tfidf-word" in ours.out and records(workspace) == before


def test_leaderboard(race, workspace):
    ours, _ = race(
        f"leaderboard, {workspace.name} ({len(records(workspace))} records)",
        lambda n: command("-w", workspace, "leaderboard"),
        importing_mlflow,
        target=1,
        rounds=5,
    )
    assert ours.out.count("Signature: ") == len(list(workspace.glob("submissions/*/")))


def test_help(race):
    ours, _ = race("--help", lambda n: command("--help"), importing_mlflow, target=4, rounds=5)
    assert "leaderboard" in ours.out
