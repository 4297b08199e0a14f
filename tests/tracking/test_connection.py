"""Servers that are dead or silent, and addresses that are wrong or hold a password."""

import logging

import pytest

from deceptbench.tracking.destination import Destination

RUN = "run", "-d", "sample", "-s", "majority", "--jobs", "1", "--json"


def test_a_dead_server_costs_a_run_a_notice_and_loses_nothing(cli, lab, dead, server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{dead}")
    done = cli("-w", lab.root, *RUN)
    assert "refused" in done.json["tracking_error"]
    assert "did not take the results" in done.err
    assert cli("-w", lab.root, "mlflow", "push", server, "--json").json["sent"] == 1
    (run,) = lab.runs(server, of="sample (demo)")
    assert run.data.metrics["accuracy"] == done.json["results"][0]["accuracy"]


def test_a_silent_server_is_asked_once_however_many_records_wait(lab, silent):
    records = [lab.record(name) for name in "abc"]
    assert "timed out" in lab.log(*records, uri=f"http://127.0.0.1:{silent.getsockname()[1]}")
    silent.setblocking(False)
    silent.accept()[0].close()
    with pytest.raises(BlockingIOError):
        silent.accept()


def test_a_dead_database_is_not_retried(lab, dead, postgresql, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waits to try again"))
    assert "refused" in lab.log(lab.record(), uri=f"postgresql+psycopg2://lab@{dead}/db")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://ann:s3cret@{}", "refused"),
        ("http://ann:s3cret@s3cret@{}/path", "refused"),
        ("http://ann:s3cret/s3cret#1@{}", "%2F"),
        ("ann:s3cret@{}", "begins with http://"),
        ("postgresql+psycopg2://ann:s3cret@s3cret@{}/db", "%40"),
        ("postgresql+psycopg2://ann:s3cret%21@{}/db", ""),
        ("postgresql+psycopg2://{}/db?user=ann&password=s3cret@s3cret", "%40"),
        ("postgresql+psycopg2://{}/db?user=ann&password=s3cret", ""),
        ("postgresql+nodriver://ann:s3cret@{}/db", "nodriver"),
    ],
)
def test_no_failure_shows_the_password(cli, lab, dead, caplog, address, cause):
    caplog.set_level(logging.DEBUG)
    uri, stored = address.format(dead), lab.record()
    said = [lab.log(stored, uri=uri), repr(Destination(lab.workspace, uri))]
    for command in ("push", "pull"):
        done = cli("-w", lab.root, "mlflow", command, uri)
        assert done.status == 2
        assert dead in done.err
        assert cause in done.err
        said += [done.out, done.err]
    assert "s3cret" not in "".join([*said, caplog.text])


def test_no_success_keeps_the_password(cli, lab, other, server, sqlite_home, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.replace("//", "//ann:s3cret@"))
    done = [
        cli("-w", lab.root, *RUN),
        cli("-w", lab.root, "mlflow", "push", "--json"),
        cli("-w", other.root, "mlflow", "pull", "--json"),
    ]
    assert (done[0].json["tracking_uri"], done[2].json["received"]) == (server, 1)
    assert "s3cret" not in repr(done)
    for place in (lab, other, sqlite_home):
        assert "s3cret" not in repr(place.files("."))


def test_a_database_can_be_named_directly(cli, lab, other, postgresql):
    lab.record(on="opspam")
    done = [
        cli("-w", lab.root, "mlflow", "push", postgresql),
        cli("-w", other.root, "mlflow", "pull", postgresql, "-d", "opspam"),
    ]
    assert other.files("submissions") == lab.files("submissions")
    assert "s3cret" not in repr(done) + repr(lab.files("."))
    with lab.client(postgresql) as client:
        client.rename_experiment(lab.runs(postgresql)[0].info.experiment_id, "direct")
