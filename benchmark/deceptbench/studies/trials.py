"""Running systems over any splits, with the harness's jobs and cache. No record is written."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from deceptbench.base.errors import check_positive
from deceptbench.base.hashing import digest, fingerprint
from deceptbench.base.progress import progress
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Corpus, Rows, Split
from deceptbench.harness.cache import bounded, steps_folder
from deceptbench.harness.fold_cache import fold_path, load_fold, save_fold
from deceptbench.harness.installation import imported, installation
from deceptbench.harness.job import Failure, Job, Outcome, job_for
from deceptbench.scoring.key import AnswerKey, encode
from deceptbench.scoring.metrics import INVALID, Codes
from deceptbench.scoring.result import Result, assess
from deceptbench.studies.splits import rows_key
from deceptbench.systems.system import System

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Trial:
    """A system fitted on the training side of each split. No row is tested twice."""

    system: System
    corpus: Corpus
    splits: Sequence[Split]
    seed: int = 0
    labels: Sequence[str] | None = None
    """A label for each row of the corpus in place of its own, to train on and to score against."""
    target: Corpus | None = None
    """The corpus whose rows the test sides are, if that is another."""

    @property
    def tested_corpus(self) -> Corpus:
        return self.target or self.corpus

    @cached_property
    def tested(self) -> Rows:
        """The rows that are tested, in ascending order: the order of the trial's predictions."""
        return np.sort(np.concatenate([split.test for split in self.splits]))

    @cached_property
    def fingerprints(self) -> list[str]:
        """Each split's content. An official split keeps its name, and so shares `run`'s cache."""
        official = {_rows_digest(split): split.name for split in self.corpus.dataset.splits}
        changes = self.labels and list(self.labels), self.target and self.target.dataset.signature
        return [
            official[rows] if rows in official and not any(changes) else fingerprint(rows, changes)
            for rows in map(_rows_digest, self.splits)
        ]

    def job(self, split: Split) -> Job:
        if self.target is None:
            job = job_for(self.corpus, split, self.system, self.seed)
        else:
            job = job_for(self.corpus, replace(split, test=split.test[:0]), self.system, self.seed)
            job = replace(job, test_texts=[self.target.texts[row] for row in split.test])
        if self.labels is None:
            return job
        return replace(job, train_labels=[self.labels[row] for row in split.train])

    def key(self) -> AnswerKey:
        """What the predictions are scored against. Only the official protocol has its signature."""
        dataset = self.tested_corpus.dataset
        signature = dataset.signature
        if self.fingerprints != [split.name for split in dataset.splits]:
            content = fingerprint(self.corpus.dataset.signature, self.fingerprints, length=8)
            signature += f"/study:{content}"
        key = rows_key(dataset, self.tested, None if self.target else self.labels)
        return replace(key, signature=signature, cross_validated=len(self.splits) > 1)


@dataclass(frozen=True)
class Lab:
    """Where trials are cached, and how many processes run them."""

    workspace: Workspace
    workers: int | None = None

    def __post_init__(self) -> None:
        check_positive(jobs=self.workers)

    @property
    def memo_folder(self) -> Path:
        self.workspace.prepare()
        return steps_folder(self.workspace)

    def measure(self, cells: Mapping[K, Sequence[Trial]]) -> dict[K, Result | Failure]:
        """Each cell's mean over its trials, which test the same rows against the same labels."""
        predicted = self.predict([trial for trials in cells.values() for trial in trials])
        found: dict[K, Result | Failure] = {}
        for name, trials in cells.items():
            rows = [row for trial in trials if not isinstance(row := predicted[trial], Failure)]
            failures = [row for trial in trials if isinstance(row := predicted[trial], Failure)]
            found[name] = (
                failures[0]
                if failures
                else assess(trials[0].key(), trials[0].system.name, np.stack(rows))
            )
        return found

    def predict(self, trials: Sequence[Trial]) -> dict[Trial, Codes | Failure]:
        """Each trial's predictions for its `tested` rows, as places in that corpus's labels."""
        paths = {trial: self._paths(trial) for trial in trials}
        outcomes: dict[Path, Outcome | Failure] = {}
        missing: dict[Path, tuple[Trial, Split]] = {}
        for trial, own in paths.items():
            for split, path in zip(trial.splits, own, strict=True):
                if outcome := load_fold(path):
                    outcomes[path] = outcome
                else:
                    missing.setdefault(path, (trial, split))
        if missing:
            with bounded(self.workspace):
                outcomes |= self._compute(missing)
        return {
            trial: _joined(trial, [outcomes[path] for path in own if path in outcomes])
            for trial, own in paths.items()
        }

    def _paths(self, trial: Trial) -> list[Path]:
        dataset = trial.corpus.dataset
        revision = installation(imported([trial.system])).revision(trial.system)
        return [
            fold_path(self.workspace, dataset, replace(split, name=name), revision, trial.seed)
            for split, name in zip(trial.splits, trial.fingerprints, strict=True)
        ]

    def _compute(
        self, missing: Mapping[Path, tuple[Trial, Split]]
    ) -> dict[Path, Outcome | Failure]:
        from deceptbench.harness.pool import run_jobs

        batches: dict[Trial, list[Path]] = {}
        for path, (trial, _) in missing.items():
            batches.setdefault(trial, []).append(path)
        ended = run_jobs(
            list(batches.values()),
            lambda path: Trial.job(*missing[path]),
            workers=self.workers,
            memo_folder=self.memo_folder,
        )
        outcomes: dict[Path, Outcome | Failure] = {}
        with progress("Evaluating splits", len(missing)) as advance, closing(ended):
            for path, outcome in ended:
                before = len(outcomes)
                outcomes[path] = outcome
                if isinstance(outcome, Failure):  # The pool drops the rest of the batch.
                    outcomes = dict.fromkeys(batches[missing[path][0]], outcome) | outcomes
                else:
                    save_fold(path, outcome)
                advance(len(outcomes) - before)
        return outcomes


def _rows_digest(split: Split) -> str:
    sides = (np.asarray(side, np.int64).tobytes() for side in (split.train, split.test))
    return "".join(map(digest, sides))


def _joined(trial: Trial, outcomes: Sequence[Outcome | Failure]) -> Codes | Failure:
    codes = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        codes += outcome.codes
    order = np.argsort(np.concatenate([split.test for split in trial.splits]))
    trained, tested = (c.dataset.card.labels for c in (trial.corpus, trial.tested_corpus))
    places = np.array(codes)[order]
    return np.where(places == INVALID, INVALID, encode(trained, tested)[places])
