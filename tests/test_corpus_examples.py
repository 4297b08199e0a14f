"""The examples' shell scripts, line by line. `deceptbench` runs in this process to save time."""

import runpy
import shlex
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.fixture
def execute(cli, monkeypatch):
    def run(folder):
        script = (folder / "run.sh").read_text("utf-8").replace("\\\n", " ")
        for line in script.replace('$(dirname "$0")', folder.as_posix()).splitlines():
            match shlex.split(line, comments=True):
                case ["python", *arguments]:
                    monkeypatch.setattr(sys, "argv", arguments)
                    runpy.run_path(arguments[0], run_name="__main__")
                case ["deceptbench", *arguments]:
                    done = cli(*arguments)
                    assert done.status == 0, done.err
                case other:
                    assert other in ([], ["set", "-eu"])
        return cli("leaderboard", "--json").json["results"]

    return run


def test_each_way_to_add_a_corpus_reaches_a_board(execute):
    results = {result["dataset"]: result for result in execute(EXAMPLES / "own-corpus")}
    sizes = {name: result["n"] for name, result in results.items()}
    assert sizes == {"my-table": 64, "my-split": 16, "my-folders": 80, "my-hf": 16}
    assert results["my-split"]["per_class"] == results["my-hf"]["per_class"]
    assert all(result["accuracy"] > 0.7 for result in results.values())


def test_three_seeds_from_a_cluster_reach_the_board(execute):
    [result] = execute(EXAMPLES / "cluster")
    assert (result["origin"], result["seeds"], result["n"]) == ("submitted", 3, 80)
    assert result["accuracy"] > 0.7
