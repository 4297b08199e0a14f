"""Other people's files are data, a password stays secret, and nothing calls out unasked."""

import json
import pickle
import socket
import subprocess
import sys

import numpy as np
import pytest

from deceptbench.results.store import record_id
from deceptbench.tracking.parcel import open_parcel
from faults.places import offline_environment


class Trap:
    """Unpickling it, or running its source, creates a file."""

    def __init__(self, path):
        self.path, self.source = path, f"open({str(path)!r}, 'w')"

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture
def trap(tmp_path):
    trap = Trap(tmp_path / "sprung")
    pickle.loads(pickle.dumps(trap)).close()
    trap.path.unlink()
    yield trap
    assert not trap.path.exists()


def card_with(place, source):
    """The dataset `theirs`, whose card has these lines under [source]."""
    card = (place / "datasets/cafes/card.toml").read_text("utf-8").replace('"cafes"', '"theirs"')
    (folder := place / "datasets/theirs").mkdir()
    (folder / "card.toml").write_text(card.replace("[source]", f"[source]\n{source}"), "utf-8")
    (folder / "manifest.v1.tsv").write_bytes(
        (place / "datasets/cafes/manifest.v1.tsv").read_bytes()
    )
    return folder


def test_a_pickle_is_never_opened_as_predictions_a_corpus_or_a_parcel(place, trap):
    for name in ("run.pkl", "run.csv", "run.parquet"):
        (place / name).write_bytes(pickle.dumps(trap))
    np.save(place / "run.npy", np.array([trap], object))
    for name in ("run.pkl", "run.csv", "run.parquet", "run.npy"):
        ended = place.at_once(
            f"score {name} -d cafes",
            f"submit {name} -d cafes --name theirs",
            f"task submit autumn {name} --team Delta",
            f"datasets add theirs {name}",
        )
        assert [each.status for each in ended] == [2] * 4, ended
    with pytest.raises(ValueError, match="no card and manifest"):
        open_parcel(pickle.dumps(trap))


def test_what_a_record_or_card_names_is_never_run(place, trap):
    (place / "systems/trap.py").write_text(trap.source)
    (path,) = (place / "submissions/cafes").glob("majority.*")
    record = json.loads(path.read_bytes())
    record["system"] |= {"name": "systems/trap.py:trap", "description": f"{{{{ {trap.source} }}}}"}
    record["system"]["parameters"] = {"code": trap.source, "shell": f"$(touch {trap.path})"}
    content = json.dumps(record).encode()
    path.with_name(f"trap.{record_id(content)}.json").write_bytes(content)
    (card_with(place, 'beside_card = "read.py"') / "read.py").write_text(trap.source)
    assert "systems/trap.py:trap" in place.do("leaderboard").out
    for command in ("leaderboard --format html", "history", "mlflow push", "datasets list"):
        place.do(command)
    assert place.attempt("datasets fetch theirs").status == 2


def test_a_cards_own_file_is_read(place):
    folder = card_with(place, 'beside_card = "texts.csv"')
    (place.root / "inputs/cafes.csv").rename(folder / "texts.csv")
    place.do("datasets fetch theirs")


@pytest.mark.parametrize(
    "source",
    [
        'beside_card = "../../../inputs/cafes.csv"',
        'beside_card = "{root}/inputs/cafes.csv"',
        'beside_card = "links/cafes.csv"',
        'beside_card = "links"',
        'mirror = "../inputs/cafes.csv"',
        'mirror = "{root}/inputs/cafes.csv"',
    ],
)
def test_a_cards_paths_reach_nothing_outside_their_folder(place, source):
    (links := card_with(place, source.format(root=place.root)) / "links").mkdir()
    (links / "cafes.csv").symlink_to(place.root / "inputs/cafes.csv")
    mirror = {"DECEPTBENCH_MIRROR": str(place.root / "store")}
    ended = place.attempt("datasets fetch theirs", environment=mirror)
    assert (ended.status, "must stay inside" in ended.err) == (2, True)
    assert not place.files("store/texts/theirs.*")


@pytest.fixture
def port():
    """One of our own, to which nothing is ever sent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_a_password_reaches_no_record_log_page_or_output(place, port):
    (place / "systems/cue.py").write_text("def cue():\n    raise ValueError('broken')\n")
    server = {"MLFLOW_TRACKING_URI": f"http://ann:s3cret@127.0.0.1:{port}"}
    commands = (
        "run -d cafes -s random -s systems/cue.py:cue --jobs 1",
        "submit ../inputs/seed0.csv -d cafes --name another --json",
        "task amend spring --drop c1 --reason again",
        "leaderboard --format html",
    )
    ended = [place.attempt(command, environment=server) for command in commands]
    assert [each.status for each in ended] == [1, 0, 0, 0]
    assert place.files("workspace/.deceptbench/logs/*")
    assert "s3cret" not in repr(ended) + repr(place.files("**/*"))
    attempts = place.launcher.refused()
    assert attempts
    assert all(f"'127.0.0.1', {port}" in attempt for attempt in attempts)


def test_a_workers_attempt_to_connect_would_be_seen(place, port):
    (place / "calling.py").write_text(
        "import socket\n\ndef calling():\n"
        f"    return lambda text: socket.socket().connect(('127.0.0.1', {port}))\n"
    )
    assert place.attempt("run -d cafes -s calling.py:calling --jobs 1").status == 1
    assert "socket.connect" in place.launcher.refused()[0]


def test_a_first_use_from_python_opens_no_connection(tmp_path):
    """From a cold start. The `place` fixture holds every other command here to the same."""
    script = """
import deceptbench
report = deceptbench.run("svm-unigram", "sample", jobs=1)
assert report.results and not report.tracking_error
assert deceptbench.leaderboard()[0].rows
assert deceptbench.load_dataset("sample")
"""
    subprocess.run([sys.executable, "-c", script], env=offline_environment(tmp_path), check=True)
    assert not (tmp_path / "refused").exists()
