"""Running MLflow's server and UI on this machine only, and stopping all of it afterwards."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from deceptbench.base.errors import DeceptbenchError, InputError
from deceptbench.tracking.connection import QUIET

HOST = "127.0.0.1"
USUAL_PORT = 5000
_SECONDS_TO_START = 180
_SECONDS_TO_STOP = 10


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]


def free_port(wanted: int | None = None) -> int:
    """The one wanted, or any for 0. With None, MLflow's usual one if it is free."""
    try:
        with socket.create_server((HOST, USUAL_PORT if wanted is None else wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        if wanted is None:
            return free_port(0)
        raise InputError(
            f"Port {wanted} cannot be used ({os.strerror(error.errno or 0)}). Name another."
        ) from None


@contextmanager
def serve(database: str, folder: Path, port: int) -> Iterator[Server]:
    """Serve the runs in `database`. Uploads and the server's log go to `folder`."""
    # With its defaults MLflow starts 16 processes, which take 3 GB.
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--host", HOST]
    command += ["--port", str(port), "--artifacts-destination", (folder / "uploads").as_uri()]
    settings = QUIET | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | dict(os.environ)
    settings |= {"MLFLOW_BACKEND_STORE_URI": database, "MLFLOW_TRACKING_URI": database}
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        _wait_until_listening(process, port, log)
        yield Server(f"http://{HOST}:{port}", process)
    finally:
        _stop(process)


def _wait_until_listening(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
            return
        time.sleep(0.1)
    raise DeceptbenchError(f"MLflow's server did not start. {log} has its reasons.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    """The process that we started is only the parent of the one that serves."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_SECONDS_TO_STOP)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
