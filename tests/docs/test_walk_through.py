import re
import shlex
import tomllib
from pathlib import Path

import pytest

from deceptbench.base.workspace import Workspace
from deceptbench.tasks.rules import Rules
from deceptbench.tracking.connection import connect
from deceptbench.tracking.destination import Destination
from docs.pages import steps_of, text_of
from organising import corpus, kit_run, read_lines, write_csv

PAGE = "docs/organisers.md"
KIT = Path("tasks/apda/kit")


def fill_inbox():
    for team, subtask in [("UPV", "news"), ("UPV", "twitter"), ("Qatar", "news")]:
        write_csv(f"inbox/{team}/{subtask}.csv", kit_run(KIT, subtask, 0))


def test_the_walk_through_ends_in_the_final_table(cli, reader):
    write_csv("news-train.csv", corpus("news", range(1000, 1040)))
    write_csv("news-test.csv", corpus("news", range(60)))
    header, *tweets = corpus("twitter", range(240))
    authored = [(*row, f"user{n // 3}") for n, row in enumerate(tweets)]
    write_csv("tweets.csv", [(*header, "author"), *authored])

    reader.before['deceptbench task submit apda inbox --received "2026-06-20 12:00"'] = fill_inbox
    reader.follow(steps_of(PAGE))
    assert len(read_lines(KIT / "twitter/test.jsonl")) == 60

    table = Path("leaderboards/tasks/apda/overall.md").read_text("utf-8")
    assert re.findall(r"^\|\s+(\d) \|.*?\|\W+(\w+)", table, re.MULTILINE) == [
        ("1", "UPV"),
        ("2", "Qatar"),
    ]
    explained = cli("task", "explain", "apda", "UPV", "--json").json
    for derivation, result in zip(explained["derivations"], explained["results"], strict=False):
        again = cli(*shlex.split(derivation["command"])[1:], "--json").json
        assert again["macro_f1"] == pytest.approx(result["macro_f1"], abs=1e-12)

    def logged():
        with connect(Destination.of(Workspace.at())) as client:
            overall = client.get_experiment_by_name("deceptbench/tasks/apda/overall")
            runs = client.search_runs([overall.experiment_id])
            assert not any(client.list_artifacts(run.info.run_id) for run in runs)
        return sorted((run.info.run_name, run.data.metrics["rank"]) for run in runs)

    assert logged() == [("Qatar", 2), ("UPV", 1)]
    for run in explained["runs"]:
        cli("task", "withdraw", "apda", run["number"])
    assert logged() == [("Qatar", 1), ("[outdated] UPV", 1)]


def test_the_pages_rules_are_valid():
    shown = re.search(r"```toml\n(.*?)```", text_of(PAGE), re.S)[1]
    rules = Rules.model_validate(tomllib.loads(shown))
    assert str(rules.periods()[1].end) == "2026-07-01 12:00:00+00:00"
