"""From datasets, systems and seeds to records, computing only the splits that are missing."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from deceptbench.base.hashing import fingerprint
from deceptbench.base.progress import progress
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Corpus, Split
from deceptbench.harness.fold_cache import fold_path, load_fold, save_fold
from deceptbench.harness.job import Failure, Outcome, job_for
from deceptbench.harness.libraries import libraries
from deceptbench.results import provenance
from deceptbench.results.record import Binding, Provenance, Record, SystemInfo
from deceptbench.systems.system import System


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    """None: one per core."""
    timeout: float | None = None
    """Seconds for one split."""
    force: bool = False
    """Take nothing from earlier runs."""


@dataclass(eq=False)
class Evaluation:
    """One system on one dataset with one seed, and the splits of it that are done."""

    corpus: Corpus
    system: System
    seed: int
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    failed: bool = False

    def __post_init__(self) -> None:
        self.revision = self.system.revision
        self.libraries = libraries(self.system)

    def missing(self) -> list[Split]:
        return [split for split in self.corpus.dataset.splits if split.name not in self.outcomes]

    def path(self, workspace: Workspace, split: Split) -> Path:
        code = fingerprint(self.revision, self.libraries) if self.libraries else self.revision
        return fold_path(workspace, self.corpus.dataset, split, code, self.seed)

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
                environment=provenance.environment()
                | {name: library.version for name, library in self.libraries.items()}
                | {name: value for o in outcomes for name, value in o.environment.items()},
                started=datetime.fromtimestamp(min(o.started for o in outcomes), UTC),
                finished=datetime.fromtimestamp(max(o.finished for o in outcomes), UTC),
                seconds=round(sum(o.seconds for o in outcomes), 3),
            ),
            labels=dataset.card.labels,
            predictions={s.name: tuple(self.outcomes[s.name].codes) for s in dataset.splits},
        )


def evaluate(
    workspace: Workspace, evaluations: Sequence[Evaluation], resources: Resources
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
        with closing(_compute(workspace, unfinished, resources)) as ended:
            for evaluation, failure in ended:
                yield evaluation, failure or evaluation.record(author, commit)


def _compute(
    workspace: Workspace, evaluations: Sequence[Evaluation], resources: Resources
) -> Generator[tuple[Evaluation, Failure | None]]:
    from deceptbench.harness.pool import run_jobs

    batches = [[(each, split) for split in each.missing()] for each in evaluations]
    with ExitStack() as stack:
        memo_folder = workspace.state / "cache" / "steps"
        if resources.force:  # Systems still share steps within this run.
            memo_folder = Path(stack.enter_context(TemporaryDirectory(prefix="deceptbench-")))
        advance = stack.enter_context(progress("Evaluating splits", sum(map(len, batches))))
        ended = run_jobs(
            batches,
            lambda key: job_for(key[0].corpus, key[1], key[0].system, key[0].seed),
            workers=resources.workers,
            memo_folder=memo_folder,
            timeout=resources.timeout,
        )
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
