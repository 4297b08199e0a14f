"""What a reproduction works with: corpora, the user's options, and worker processes."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from loky import cpu_count

from deceptbench.base import memo
from deceptbench.base.progress import progress
from deceptbench.corpora.dataset import Corpus
from deceptbench.harness.cache import bounded
from deceptbench.harness.job import Failure, failure_of
from deceptbench.harness.worker import Worker
from deceptbench.studies.papers.apda_files import Unlabelled
from deceptbench.studies.trials import Lab

K = TypeVar("K")
T = TypeVar("T")

LABELS = ("truthful", "deceptive")


@dataclass
class Bench:
    lab: Lab
    datasets: Sequence[str]
    """All that were chosen, whether or not their texts are here."""
    corpora: Mapping[str, Corpus]
    folder: Path
    shuffles: int
    liwc: Path | None = None
    test_files: Mapping[str, Unlabelled] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    _workers: list[Worker] = field(default_factory=list)

    def compute(self, calls: Mapping[K, Callable[[], T]]) -> dict[K, T | Failure]:
        """Each call's value. Workers stay, with the texts they have tokenised, until `close`."""
        if not calls:
            return {}
        self._workers = self._workers or [Worker() for _ in range(self.lab.workers or cpu_count())]
        idle, waiting = list(self._workers), deque(calls)
        running: dict[Future[T], tuple[K, Worker]] = {}
        found: dict[K, T | Failure] = {}
        with bounded(self.lab.workspace), progress("Fitting", len(calls)) as advance:
            while waiting or running:
                while waiting and idle:
                    key, worker = waiting.popleft(), idle.pop()
                    running[worker.submit(_call, calls[key], self.lab.memo_folder)] = key, worker
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    key, worker = running.pop(future)
                    found[key] = _outcome(future, worker)
                    idle.append(worker)
                    advance(1)
        return {key: found[key] for key in calls}

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


def _call(call: Callable[[], T], memo_folder: Path) -> T:
    with memo.directory(memo_folder):
        return call()


def _outcome(future: "Future[T]", worker: Worker) -> T | Failure:
    error = future.exception()
    if error is None:
        return future.result()
    failure = failure_of(error)
    if failure.applicable:
        worker.stop()  # It may have crashed.
    return failure
