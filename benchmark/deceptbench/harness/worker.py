"""A process that runs one job at a time, so that a crash or a hang has a known culprit."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

T = TypeVar("T")

# Workers already fill the cores, and sums then come out the same however many there are.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Worker:
    def __init__(self) -> None:
        self._process: Any = None

    def submit(self, function: Callable[..., T], *arguments: object) -> "Future[T]":
        if self._process is None:
            self._process = ProcessPoolExecutor(
                1, env=_ONE_THREAD, initializer=_settle, initargs=(os.getpid(),)
            )
        future: Future[T] = self._process.submit(function, *arguments)
        return future

    def stop(self) -> None:
        """Kill the process. The next job starts a new one."""
        if self._process is not None:
            self._process.shutdown(wait=True, kill_workers=True)
            self._process = None


def _settle(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # What a system prints must not end up in `--json` output.
    if os.name == "posix":
        threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
