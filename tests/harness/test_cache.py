import os
from pathlib import Path

import pytest

import deceptbench
from deceptbench.base import memo
from deceptbench.harness import cache

CACHE = Path(".deceptbench/cache")
SYSTEMS = ["nb-topics", "nb-topics-onehot", "svm-lsi", "svm-unibigram", "svm-tfidf-char", "rocchio"]


def predictions(report):
    assert not report.failures
    return {result.system: result.filed[0].stored.record.predictions for result in report.results}


def test_cached_and_uncached_runs_agree_whatever_the_number_of_jobs(tmp_path):
    first = deceptbench.run(SYSTEMS, "sample", jobs=1)
    assert len(predictions(first)) == len(SYSTEMS)

    from_folds = deceptbench.run(SYSTEMS, "sample", jobs=2)
    assert {result.filed[0].verdict for result in from_folds.results} == {"unchanged"}

    for fold in CACHE.glob("folds/*"):
        fold.unlink()
    steps = {path: path.read_bytes() for path in CACHE.glob("steps/*/*.npz")}
    from_steps = deceptbench.run(SYSTEMS[::-1], "sample", jobs=2)
    assert steps and steps == {path: path.read_bytes() for path in CACHE.glob("steps/*/*.npz")}

    uncached = deceptbench.run(SYSTEMS, "sample", jobs=3, force=True)
    for report in from_steps, uncached:
        assert {result.filed[0].verdict for result in report.results} == {"reproduced"}
        assert predictions(report) == predictions(first)


def test_the_longest_unused_folds_go_first_and_an_idle_run_removes_none(monkeypatch):
    def verdict(system):
        return deceptbench.run(system, "sample", jobs=1).results[0].filed[0].verdict

    assert (verdict("majority"), verdict("random")) == ("new", "new")
    monkeypatch.setenv("DECEPTBENCH_CACHE_GB", "0")
    assert verdict("majority") == "unchanged"
    assert len(list(CACHE.glob("folds/*"))) == 10

    monkeypatch.setenv("DECEPTBENCH_CACHE_GB", str(10 * 4096 / 1e9))
    assert verdict("length") == "new"
    assert len(list(CACHE.glob("folds/*"))) == 10
    assert (verdict("majority"), verdict("random")) == ("unchanged", "reproduced")


def test_reading_a_step_counts_as_using_it(tmp_path, monkeypatch):
    def use(name):
        memo.arrays(f"fitted-{name}", 0, lambda: {"values": [1]})
        memo.per_text(f"stateless-{name}", 0, ["text"], lambda texts: [b"value"])

    with memo.directory(tmp_path):
        use("read")
        for path in tmp_path.glob("*/*"):
            os.utime(path, (0, 0))
        use("unread")
        for path in tmp_path.glob("*-unread/*"):
            os.utime(path, (1, 1))
        use("read")
    half = sum(entry.size for entry in cache.entries(tmp_path)) / 2
    monkeypatch.setenv("DECEPTBENCH_CACHE_GB", str(half / 1e9))
    cache.trim(tmp_path)
    assert {path.parent.name for path in tmp_path.glob("*/*")} == {"fitted-read", "stateless-read"}


def test_answers_outlast_the_limit_and_go_only_when_asked_for(cli, monkeypatch):
    Path("asked.py").write_text("def asked():\n    return lambda text: 'truthful'\n")
    assert cli("run", "-d", "sample", "-s", "asked.py:asked", "-j", 1).status == 0
    before = cli("cache", "show", "--json").json
    assert (before["parts"]["folds"], before["limit"]) == (5 * 4096, 5 * 10**9)
    assert "(outside the limit)" in cli("cache", "show").out
    answers = {"answers": before["parts"]["answers"]}

    assert "`--answers` removes them" in cli("cache", "clear").out
    assert cli("cache", "show", "--json").json["parts"] == answers
    monkeypatch.setenv("DECEPTBENCH_CACHE_GB", "0")
    assert cli("study", "curve", "-d", "sample", "-s", "majority", "-j", 1).status == 0
    assert cli("cache", "show", "--json").json["parts"] == answers

    assert cli("cache", "clear", "--answers", "--json").json == {"freed": answers}
    assert not [path for path in CACHE.rglob("*") if path.is_file()]
    assert len(cli("leaderboard", "--json").json["results"]) == 1


@pytest.mark.parametrize("given", ["5GB", "-1", "nan", "inf"])
def test_a_limit_that_is_no_size_is_refused_before_any_work(cli, monkeypatch, given):
    monkeypatch.setenv("DECEPTBENCH_CACHE_GB", given)
    done = cli("run", "-d", "sample", "-s", "majority")
    assert done.status == 2 and "number of gigabytes" in done.err
    assert not CACHE.exists()
