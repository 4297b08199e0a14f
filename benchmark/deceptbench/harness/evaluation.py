"""From datasets, systems and seeds to records, computing only the splits that are missing."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from deceptbench.base.progress import progress
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Corpus, Split
from deceptbench.harness import cache
from deceptbench.harness.fold_cache import fold_path, load_fold, save_fold
from deceptbench.harness.installation import Installation, imported, installation
from deceptbench.harness.job import Failure, Job, Outcome, job_for
from deceptbench.results import provenance
from deceptbench.results.record import Binding, Provenance, Record, SystemInfo
from deceptbench.systems.system import System

if TYPE_CHECKING:
    from deceptbench.harness.cluster import Cluster


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    """None: one per core."""
    timeout: float | None = None
    """Seconds for one split."""
    force: bool = False
    """Take nothing from earlier runs."""
    cluster: "Cluster | None" = None
    """Where jobs run, in place of this machine's cores."""


@contextmanager
def where_to_run(
    scheduler: str | None, systems: Sequence[System]
) -> Iterator[tuple["Cluster | None", Installation]]:
    """The scheduler's cluster if there is one, and what is installed where jobs will run."""
    if scheduler is None:
        yield None, installation(imported(systems))
        return
    from deceptbench.harness.cluster import cluster

    with cluster(scheduler, imported(systems)) as connected:
        yield connected, connected.installation


@dataclass(eq=False)
class Evaluation:
    """One system on one dataset with one seed, and the splits of it that are done."""

    corpus: Corpus
    system: System
    seed: int
    installed: Installation
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    failed: bool = False

    def __post_init__(self) -> None:
        self.revision = self.system.revision
        self.libraries = self.installed.libraries(self.system)
        self._code = self.installed.revision(self.system)

    def missing(self) -> list[Split]:
        return [split for split in self.corpus.dataset.splits if split.name not in self.outcomes]

    def path(self, workspace: Workspace, split: Split) -> Path:
        return fold_path(
            workspace, self.corpus.dataset, split, self._code, self.seed, self.installed
        )

    def resume(self, workspace: Workspace) -> None:
        for split in self.missing():
            if outcome := load_fold(self.path(workspace, split)):
                self.outcomes[split.name] = outcome

    def record(self, author: str, commit: str | None) -> Record:
        dataset, system, outcomes = self.corpus.dataset, self.system, self.outcomes.values()
        return Record(
            dataset=Binding.of(dataset),
            system=SystemInfo(
                name=system.name,
                revision=self.revision,
                description=system.description,
                parameters=dict(system.parameters),
            ),
            seed=self.seed,
            origin="run",
            provenance=Provenance(
                author=author,
                commit=commit,
                environment=dict(self.installed.environment)
                | {name: library.version for name, library in self.libraries.items()}
                | {name: value for o in outcomes for name, value in o.environment.items()},
                started=datetime.fromtimestamp(min(o.started for o in outcomes), UTC),
                # Not the last fold's time: a revision that comes back does so from the cache.
                finished=datetime.now(UTC),
                seconds=round(sum(o.seconds for o in outcomes), 3),
            ),
            labels=dataset.card.labels,
            predictions={s.name: tuple(self.outcomes[s.name].codes) for s in dataset.splits},
        )


def evaluate(
    workspace: Workspace,
    evaluations: Sequence[Evaluation],
    resources: Resources,
    before_computing: Callable[[], None],
) -> Generator[tuple[Evaluation, Record | Failure]]:
    """Yield each evaluation once, with its record or its failure, as soon as that is known."""
    workspace.prepare()
    author, commit = provenance.author(workspace), provenance.commit(workspace)
    if not resources.force:
        for evaluation in evaluations:
            evaluation.resume(workspace)
    unfinished = [evaluation for evaluation in evaluations if evaluation.missing()]
    for evaluation in evaluations:
        if not evaluation.missing():
            yield evaluation, evaluation.record(author, commit)
    if unfinished:
        before_computing()
        with closing(_compute(workspace, unfinished, resources)) as ended:
            for evaluation, failure in ended:
                yield evaluation, failure or evaluation.record(author, commit)


def _compute(
    workspace: Workspace, evaluations: Sequence[Evaluation], resources: Resources
) -> Generator[tuple[Evaluation, Failure | None]]:
    batches = [[(each, split) for split in each.missing()] for each in evaluations]
    with ExitStack() as stack:
        stack.enter_context(cache.bounded(workspace))
        advance = stack.enter_context(progress("Evaluating splits", sum(map(len, batches))))
        ended = _run(workspace, batches, resources)
        for (evaluation, split), outcome in stack.enter_context(closing(ended)):
            if evaluation.failed:
                continue
            if isinstance(outcome, Failure):
                evaluation.failed = True
                advance(len(evaluation.missing()))
                yield evaluation, outcome
                continue
            save_fold(evaluation.path(workspace, split), outcome)
            evaluation.outcomes[split.name] = outcome
            advance(1)
            if not evaluation.missing():
                yield evaluation, None


def _run(
    workspace: Workspace, batches: list[list[tuple[Evaluation, Split]]], resources: Resources
) -> Generator[tuple[tuple[Evaluation, Split], Outcome | Failure]]:
    from deceptbench.harness.pool import run_jobs

    def job_of(key: tuple[Evaluation, Split]) -> Job:
        evaluation, split = key
        return job_for(evaluation.corpus, split, evaluation.system, evaluation.seed)

    force, timeout = resources.force, resources.timeout
    if resources.cluster:
        yield from resources.cluster.run_jobs(batches, job_of, force=force, timeout=timeout)
        return
    with ExitStack() as stack:
        steps = cache.steps_folder(workspace)
        if force:  # Systems still share steps within this run.
            steps = Path(stack.enter_context(TemporaryDirectory(prefix="deceptbench-")))
        yield from run_jobs(
            batches, job_of, workers=resources.workers, memo_folder=steps, timeout=timeout
        )
