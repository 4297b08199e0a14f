"""Every other command and its function, on a small corpus and on ten times the size of OpSpam."""

import shlex
import time
from contextlib import chdir
from pathlib import Path

import pytest

import deceptbench as d
from deceptbench.api.cache import cache_usage, clear_cache
from deceptbench.corpora.loading import load
from speed.inputs import drawn_corpus, guesses, table
from speed.stopwatch import command, measure

KIT, RUN, SERVER = "tasks/t/kit", "tasks/t/kit/a/example-a.csv", "sqlite:///shared.db"
SVM = "svm-unigram"

STEPS = {
    "datasets add own ../own.csv --group author --language en": lambda: d.add_dataset(
        "own", "../own.csv", group="author", language="en"
    ),
    "datasets import own ../own.csv": lambda: d.import_dataset("own", "../own.csv"),
    "datasets fetch own": lambda: d.fetch_datasets("own"),
    "datasets list": d.list_datasets,
    "datasets show own": lambda: d.describe_dataset("own"),
    "datasets export own --out folds": lambda: d.export_dataset("own", out="folds"),
    "systems list": d.list_systems,
    f"systems show {SVM}": lambda: d.list_systems(SVM),
    f"systems check {SVM} -d own": lambda: d.check_systems(SVM, dataset="own"),
    f"run -d own -s majority,{SVM}": lambda: d.run(["majority", SVM], "own"),
    "score ../run.csv -d own": lambda: d.score("../run.csv", dataset="own"),
    "submit ../run.csv -d own --name mine": lambda: d.submit("../run.csv", "own", name="mine"),
    f"compare mine {SVM} -d own": lambda: d.compare("mine", SVM, "own"),
    "leaderboard --wide": d.wide_table,
    "leaderboard --by length": lambda: d.scores_by("length"),
    "leaderboard --format html": d.write_site,
    "history": d.history,
    "audit -d own": lambda: d.audit("own"),
    f"study curve -d own -s {SVM}": lambda: d.study_curve(SVM, "own"),
    f"study sweep top 50,100 -d own -s {SVM}": lambda: d.study_sweep(SVM, "own", "top", [50, 100]),
    f"study features -d own -s {SVM}": lambda: d.study_features(SVM, "own"),
    f"study transfer -d own,abortion -s {SVM}": lambda: d.study_transfer(SVM, "own,abortion"),
    f"mlflow push {SERVER}": lambda: d.mlflow_push(SERVER),
    f"mlflow pull {SERVER}": lambda: d.mlflow_pull(SERVER),
    "task new t --test a=../test.csv --keep-ids": lambda: d.new_task(
        "t", {"a": d.SubtaskFiles(None, "../test.csv")}, keep_ids=True
    ),
    "task kit t": lambda: d.write_kit("t"),
    f"validate {RUN} --kit {KIT}": lambda: d.validate(RUN, KIT),
    f"task submit t {RUN} --team A": lambda: d.submit_to_task("t", RUN, team="A"),
    "task status t": lambda: d.task_status("t"),
    "leaderboard --task t": lambda: d.task_boards("t"),
    "task explain t A": lambda: d.explain_team("t", "A"),
    "task codabench t": lambda: d.write_codabench("t"),
    "task amend t --drop n1 --reason unclear": lambda: d.amend_task(
        "t", reason="unclear", drop=["n1"]
    ),
    "task close t": lambda: d.close_task("t"),
    "task withdraw t 1 --reason trial": lambda: d.withdraw_run("t", 1, reason="trial"),
    "cache show": cache_usage,
    "cache clear": clear_cache,
}


def write_inputs(size):
    drawn_corpus(size).rename("own.csv")
    d.add_dataset("own", "own.csv", group="author", language="en")
    corpus = load("own")
    ids, labels = corpus.dataset.manifest.ids, corpus.dataset.manifest.labels
    table("run.csv", ("id", "label"), guesses(ids, labels, 0.7, seed=0))
    rows = zip(map("n{}".format, range(size)), corpus.texts, labels, strict=True)
    table("test.csv", ("id", "text", "label"), rows)


@pytest.mark.parametrize("size", [200, 8000])
def test_commands_and_functions_leave_the_same_board(size, report):
    write_inputs(size)
    Path("commands").mkdir()
    Path("functions").mkdir()
    for line, function in STEPS.items():
        with chdir("commands"):
            measured = measure(command(*shlex.split(line)))
        with chdir("functions"):
            started = time.perf_counter()
            function()
        report(f"{line[:36]}, {size:,}", measured, function_seconds=time.perf_counter() - started)
    boards = [d.leaderboard("own", workspace=place)[0] for place in ("commands", "functions")]
    assert len(boards[0].rows) == 3 and str(boards[0]) == str(boards[1])
