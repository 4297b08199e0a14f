import re
import socket
import subprocess
import sys

import pytest
import requests

from deceptbench.tracking.server import free_port


def test_ui_serves_records_never_logged_and_stops_with_all_its_processes(lab):
    stored, port = lab.record(), free_port(0)
    command = [
        sys.executable,
        "-m",
        "deceptbench",
        "-w",
        lab.root,
        "mlflow",
        "ui",
        f"--port={port}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, experiment = re.match(
                r"abortion +(\S+)/#/experiments/(\d+)/", process.stdout.readline()
            ).groups()
            search = {"experiment_ids": [experiment]}
            found = requests.post(f"{url}/api/2.0/mlflow/runs/search", json=search, timeout=60)
            (run,) = found.json()["runs"]
            wanted = {"run_id": run["info"]["run_id"], "path": "record.json"}
            record = requests.get(f"{url}/get-artifact", wanted, timeout=60)
        finally:
            process.terminate()
            process.wait()
    assert record.content == stored.path.read_bytes()
    assert process.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_port_that_is_taken_is_named_or_passed_over(cli, silent, monkeypatch):
    taken = silent.getsockname()[1]
    monkeypatch.setattr("deceptbench.tracking.server.USUAL_PORT", taken)
    assert free_port() != taken
    monkeypatch.setattr("signal.signal", lambda *_: None)
    done = cli("mlflow", "ui", "--port", taken)
    assert (done.status, f"Port {taken} cannot be used" in done.err) == (2, True)
