"""Running jobs on a Dask cluster, whose workers need share no disk with the client."""

import logging
import pickle
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from deceptbench.base.errors import DeceptbenchError, InputError
from deceptbench.base.progress import notice
from deceptbench.harness import remote
from deceptbench.harness.installation import Installation, build
from deceptbench.harness.job import Failure, Job, Outcome

K = TypeVar("K")

_PATIENCE = 3
"""Seconds for the scheduler to answer."""
_POLL = 0.5


class ClusterError(DeceptbenchError):
    """The scheduler or its workers cannot be used."""


@contextmanager
def cluster(address: str, packages: Sequence[str]) -> Iterator["Cluster"]:
    """Connect, and wait for a first worker. `packages` are those that users' systems import."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In the deceptbench folder, run: pip install ".[dask]"'
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("The scheduler's address is empty. Give one such as tcp://HOST:8786.")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address.strip(), timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, AssertionError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        yield Cluster(client, address, packages)


class Cluster:
    def __init__(self, client: Any, address: str, packages: Sequence[str]) -> None:
        self._client, self._address, self._packages = client, address, tuple(packages)
        with self._connected():
            self.installation = self._common_installation()

    def run_jobs(
        self,
        batches: Sequence[Sequence[K]],
        job_of: Callable[[K], Job],
        *,
        force: bool,
        timeout: float | None,
    ) -> Generator[tuple[K, Outcome | Failure]]:
        """As `pool.run_jobs`. Dask gives the jobs of a worker that is lost to another."""
        order = remote.Order(
            uuid.uuid4().hex, build(), self._packages, self.installation.versions(), force, timeout
        )
        waiting = deque((number, key) for number, batch in enumerate(batches) for key in batch)
        running: dict[Any, tuple[int, K]] = {}
        news = threading.Event()
        try:
            while waiting or running:
                with self._connected():
                    # Every job holds a corpus, so few wait on the scheduler.
                    room = 2 * max(1, sum(self._client.nthreads().values()))
                    while waiting and len(running) < room:
                        number, key = waiting.popleft()
                        running[future := self._submit(order, job_of(key))] = number, key
                        future.add_done_callback(lambda _: news.set())
                    news.wait(_POLL)
                    news.clear()
                    ended = {future: _outcome(future) for future in running if future.done()}
                for future, outcome in ended.items():
                    number, key = running.pop(future)
                    if isinstance(outcome, Failure):
                        waiting = deque(each for each in waiting if each[0] != number)
                    yield key, outcome
        finally:
            with suppress(ClusterError), self._connected():
                self._client.cancel(list(running))
                self._client.run(remote.release, order.id, on_error="ignore")

    def _submit(self, order: remote.Order, job: Job) -> Any:
        # As bytes, which a worker opens only after it has checked that its code is ours.
        parcel = pickle.dumps(remote.packed(job))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            key = f"deceptbench-{uuid.uuid4().hex}"
            return self._client.submit(remote.perform, pickle.dumps(order), parcel, key=key)

    def _common_installation(self) -> Installation:
        if not self._client.nthreads():
            notice(f"Waiting for a worker. `dask worker {self._address}` starts one.")
        while not (answers := self._ask_workers()):
            time.sleep(_POLL)
        installations: list[Installation] = []
        for worker, answer in sorted(answers.items()):
            if isinstance(answer, BaseException):
                raise ClusterError(f"The worker {worker} cannot be used: {answer}")
            installations.append(answer)
            if fault := remote.difference(answer.versions(), installations[0].versions()):
                raise ClusterError(f"The worker {worker} cannot be used: {fault}")
        return installations[0]

    def _ask_workers(self) -> dict[str, Any]:
        try:
            return dict(
                self._client.run(remote.inspect, build(), self._packages, on_error="return")
            )
        except ImportError as error:
            raise _not_installed(error) from None

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from concurrent.futures import CancelledError

        try:
            yield
        except DeceptbenchError:
            raise
        except Exception as error:
            # Dask has many errors for this, some of them plain ones from a half-closed client.
            lost = isinstance(error, CancelledError | ConnectionError | TimeoutError)
            if not lost and self._client.status == "running":
                raise
            raise ClusterError(
                f"The connection to the scheduler at {self._address} was lost. Finished folds are "
                "kept, and the next run goes on from them."
            ) from None


def _outcome(future: Any) -> Outcome | Failure:
    from distributed import KilledWorker

    try:
        outcome: Outcome | Failure = future.result()
    except KilledWorker as error:
        return Failure("Every worker that was given it died.", str(error))
    except ImportError as error:
        raise _not_installed(error) from None
    except remote.UnfitError as error:
        raise ClusterError(f"A worker that has joined cannot be used: {error}") from None
    return outcome


def _not_installed(error: ImportError) -> ClusterError:
    return ClusterError(f"{error}. Install this deceptbench for the scheduler and every worker.")
