"""A job: all that a system is shown, and what comes back. Test labels and ids are not in it."""

import os
import sys
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from deceptbench.base import memo
from deceptbench.base.errors import NotApplicableError
from deceptbench.corpora.dataset import Corpus, Split
from deceptbench.systems.system import System


@dataclass(frozen=True, eq=False)
class Job:
    system: System
    language: str
    seed: int
    labels: tuple[str, ...]
    """The labels that a prediction may be."""
    train_texts: list[str]
    train_labels: list[str]
    train_groups: list[str]
    test_texts: list[str]


@dataclass(frozen=True)
class Outcome:
    codes: list[int]
    """A place in the job's labels for each test text."""
    started: float
    finished: float
    seconds: float
    """CPU time, that of the cached steps which it used included."""
    environment: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    reason: str
    details: str = ""
    applicable: bool = True
    """False if the system only lacks a resource for the language."""


def job_for(corpus: Corpus, split: Split, system: System, seed: int) -> Job:
    """Both sides are in the manifest's order, which follows from hashes of the texts alone."""
    card, manifest = corpus.dataset.card, corpus.dataset.manifest
    train = split.train.tolist()
    return Job(
        system=system,
        language=card.language,
        seed=seed,
        labels=card.labels,
        train_texts=[corpus.texts[row] for row in train],
        train_labels=[manifest.labels[row] for row in train],
        train_groups=[manifest.groups[row] for row in train],
        test_texts=[corpus.texts[row] for row in split.test.tolist()],
    )


def execute(job: Job, memo_folder: Path | None = None) -> Outcome | Failure:
    started, clock = time.time(), _cpu_seconds()
    try:
        with memo.directory(memo_folder) as steps:
            estimator = job.system.fit(
                job.train_texts,
                job.train_labels,
                job.train_groups,
                language=job.language,
                seed=job.seed,
            )
            predicted = [str(label) for label in estimator.predict(list(job.test_texts))]
    except NotApplicableError as error:
        return Failure(str(error), applicable=False)
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())

    if len(predicted) != len(job.test_texts):
        return Failure(f"It returned {len(predicted):,} labels for {len(job.test_texts):,} texts.")
    if strays := set(predicted) - set(job.labels):
        return Failure(
            f"It predicted {min(strays)[:40]!r}; the labels are {', '.join(job.labels)}."
        )
    # The Gibbs sampler repeats exactly only on one instruction set.
    sampler = sys.modules.get("tomotopy")
    return Outcome(
        codes=[job.labels.index(label) for label in predicted],
        started=started,
        finished=time.time(),
        seconds=_cpu_seconds() - clock + steps.saved,
        environment={"instruction set": sampler.isa} if sampler else {},
    )


def _cpu_seconds() -> float:
    """Of this process and the programs that it has run."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
