"""A process that runs one job at a time, so that a crash or a hang has a known culprit."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, TypeVar

from loky import ProcessPoolExecutor

from deceptbench.base.garbage import collect_rarely

T = TypeVar("T")

# Workers already fill the cores, and sums then come out the same however many there are.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# A user's system that loops over a set of words then repeats from one process to the next.
_SAME_ORDER = {"PYTHONHASHSEED": "0"}
# Where psutil is installed, loky takes a large corpus's term counts for a leak and starts afresh.
_KEEP_MEMORY = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class Worker:
    def __init__(self) -> None:
        self._process: Any = None
        self._scratch = ExitStack()
        self.crowded_by: str | None = None
        """The system whose work on a large corpus the process still holds in memory."""

    def submit(self, function: Callable[..., T], *arguments: object) -> "Future[T]":
        if self._process is None:
            # A killed process cannot remove its temporary files, which may hold a corpus.
            folder = tempfile.TemporaryDirectory(prefix="deceptbench-", ignore_cleanup_errors=True)
            self._process = ProcessPoolExecutor(
                1,
                env=_ONE_THREAD | _SAME_ORDER | _KEEP_MEMORY,
                initializer=_settle,
                initargs=(os.getpid(), self._scratch.enter_context(folder)),
            )
        future: Future[T] = self._process.submit(function, *arguments)
        return future

    def stop(self) -> None:
        """Kill the process. The next job starts a new one."""
        process, self._process = self._process, None
        if process is not None:
            process.shutdown(wait=True, kill_workers=True)
        self.crowded_by = None
        self._scratch.close()


def _settle(parent: int, scratch: str) -> None:
    tempfile.tempdir = scratch
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # What a system prints must not end up in `--json` output.
    if os.name == "posix":
        threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
