"""Running jobs on all cores."""

import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from loky import cpu_count

from deceptbench.harness.job import Failure, Job, Outcome, execute
from deceptbench.harness.worker import Worker

K = TypeVar("K")

_POLL = 0.25
# With so many characters of text, one system's term counts would take hundreds of megabytes from
# the next, and a new process costs little beside a split.
_LARGE = 20_000_000


@dataclass(frozen=True)
class _Running(Generic[K]):
    worker: Worker
    batch: deque[K]
    key: K
    since: float


def run_jobs(
    batches: Sequence[Sequence[K]],
    job_of: Callable[[K], Job],
    *,
    workers: int | None = None,
    memo_folder: Path | None = None,
    timeout: float | None = None,
) -> Generator[tuple[K, Outcome | Failure]]:
    """Yield each key with its job's outcome as it ends. Closing the generator stops the workers.

    A batch is the splits of one system on one dataset. A worker keeps to its batch, whose texts it
    has tokenised, and joins another's only when none is left to start. After a failure the rest of
    the batch is dropped.
    """
    queues = [deque(batch) for batch in batches]
    unstarted = deque(queue for queue in queues if queue)
    pool = [Worker() for _ in range(min(workers or cpu_count(), sum(map(len, queues))))]
    running: dict[Future[Outcome | Failure], _Running[K]] = {}

    def start(worker: Worker, own: deque[K] | None) -> None:
        if not own and unstarted:
            own = unstarted.popleft()
            # On the same split, two systems that share a step would wait for each other.
            own.rotate(-(len(own) * pool.index(worker) // len(pool)))
        if batch := own or max(queues, key=len):
            key = batch.popleft()
            future = _submit(worker, job_of(key), memo_folder)
            running[future] = _Running(worker, batch, key, time.monotonic())

    try:
        for worker in pool:
            start(worker, None)
        while running:
            wait(running, timeout=_POLL, return_when=FIRST_COMPLETED)
            for future, job in list(running.items()):
                if outcome := _ended(future, job.worker, job.since, timeout):
                    del running[future]
                    if isinstance(outcome, Failure):
                        job.batch.clear()
                    start(job.worker, job.batch)
                    yield job.key, outcome
    finally:
        for worker in pool:
            worker.stop()


def run_job(
    worker: Worker, job: Job, memo_folder: Path | None, timeout: float | None
) -> Outcome | Failure:
    """One job, for a caller that schedules by itself."""
    future, since = _submit(worker, job, memo_folder), time.monotonic()
    while not (outcome := _ended(future, worker, since, timeout)):
        wait([future], _POLL)
    return outcome


def _submit(worker: Worker, job: Job, memo_folder: Path | None) -> Future[Outcome | Failure]:
    if worker.crowded_by not in (None, job.system.name):
        worker.stop()
    if sum(map(len, job.train_texts)) > _LARGE:
        worker.crowded_by = job.system.name
    return worker.submit(execute, job, memo_folder)


def _ended(
    future: Future[Outcome | Failure], worker: Worker, since: float, timeout: float | None
) -> Outcome | Failure | None:
    if not future.done():
        if timeout is None or time.monotonic() - since < timeout:
            return None
        worker.stop()
        return Failure(f"It was stopped after the time limit of {timeout:g} s for one split.")
    if (error := future.exception()) is None:
        return future.result()
    worker.stop()
    if isinstance(error, BrokenExecutor):
        return Failure("Its process crashed or ran out of memory.", str(error))
    return Failure(f"It cannot be sent to a worker process: {error}", str(error.__cause__))
