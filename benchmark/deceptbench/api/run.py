"""The main job: evaluate, record, log and render."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deceptbench.api.boards import refresh
from deceptbench.api.datasets import load_corpora
from deceptbench.base.errors import InputError, check_positive
from deceptbench.base.escaping import file_name
from deceptbench.base.files import write_atomic
from deceptbench.base.progress import notice
from deceptbench.base.workspace import PathLike, Workspace
from deceptbench.corpora.catalog import Catalog
from deceptbench.corpora.dataset import Dataset
from deceptbench.harness.evaluation import Evaluation, Resources, evaluate, where_to_run
from deceptbench.harness.job import Failure
from deceptbench.reports.board import Board
from deceptbench.results.filing import Filed, file_record
from deceptbench.results.store import RecordStore
from deceptbench.scoring.key import answer_key
from deceptbench.scoring.result import Result, assess
from deceptbench.systems.choosing import Systems, select_systems
from deceptbench.systems.parameters import Parameter
from deceptbench.tracking.contents import record_contents
from deceptbench.tracking.destination import Destination
from deceptbench.tracking.tracker import tracking


@dataclass(frozen=True)
class RunResult(Result):
    """What this run's predictions score. After "not reproduced", the board shows the older ones."""

    demo: bool
    filed: tuple[Filed, ...] = field(repr=False)
    """Its record for each seed."""

    def to_json(self) -> dict[str, Any]:
        fields = super().to_json()
        fields["records"] = [each.stored.id for each in fields.pop("filed")]
        fields["verdicts"] = [each.verdict for each in self.filed]
        return fields | {"differing": sum(each.differing for each in self.filed)}


@dataclass(frozen=True)
class Problem:
    dataset: str
    system: str
    seed: int
    reason: str
    log: Path | None
    """The file with the traceback."""


@dataclass(frozen=True)
class RunReport:
    results: list[RunResult]
    boards: list[Board]
    failures: list[Problem]
    not_applicable: list[Problem]
    unavailable: dict[str, str]
    """The datasets that were left out, each with the reason and the command that gets it."""
    workspace: Workspace
    tracking_uri: str
    tracking_error: str | None

    def to_json(self) -> dict[str, Any]:
        return {
            "results": [result.to_json() for result in self.results],
            "failures": [vars(problem) for problem in self.failures],
            "not_applicable": [vars(problem) for problem in self.not_applicable],
            "unavailable": self.unavailable,
            "submissions": self.workspace.submissions,
            "leaderboards": self.workspace.leaderboards,
            "tracking_uri": self.tracking_uri,
            "tracking_error": self.tracking_error,
        }


def run(
    systems: Systems = "core",
    datasets: str | Iterable[str] = "core",
    *,
    parameters: Mapping[str, Parameter] | None = None,
    seeds: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    force: bool = False,
    supersede: bool = False,
    workspace: PathLike | None = None,
) -> RunReport:
    """Evaluate systems on datasets, store and log the records, and update the boards.

    Both take names, globs and suites; `systems` also takes `file.py:name`, estimators, factories
    and a dict of them by name. A system with changed `parameters` gets a row of its own.

    A dataset of a glob or suite that cannot be had is listed in the report; one that is named
    raises UnavailableError. A system that fails is listed too, and stops no other. `timeout` is in
    seconds for one split, and `force` ignores the caches. `scheduler` is the address of a Dask
    scheduler, whose workers then do the work.
    """
    check_positive(seeds=seeds, jobs=jobs, timeout=timeout)
    if jobs is not None and scheduler is not None:
        raise InputError("With a scheduler, its workers' threads decide `jobs`. Leave that out.")
    place = Workspace.at(workspace)
    catalog, store = Catalog(place), RecordStore(place)
    chosen = select_systems(systems, parameters=parameters, workspace=place.root)
    corpora, unavailable = load_corpora(catalog, datasets)
    for corpus in corpora:
        catalog.pin(corpus.dataset)

    filed: dict[Evaluation, Filed] = {}
    failures: list[Problem] = []
    not_applicable: list[Problem] = []
    with (
        where_to_run(scheduler, chosen) as (cluster, installed),
        tracking(Destination.of(place)) as tracker,
    ):
        evaluations = [
            Evaluation(corpus, system, seed, installed)
            for corpus in corpora
            for system in chosen
            for seed in range(seeds)
        ]
        resources = Resources(jobs, timeout, force, cluster)
        with closing(evaluate(place, evaluations, resources, tracker.start)) as ended:
            for evaluation, outcome in ended:
                if isinstance(outcome, Failure):
                    problems = failures if outcome.applicable else not_applicable
                    problems.append(_problem(place, evaluation, outcome))
                    continue
                dataset = evaluation.corpus.dataset
                filed[evaluation] = done = file_record(store, dataset, outcome, supersede=supersede)
                contents = partial(record_contents, done.stored, dataset)
                tracker.log(done.stored.id, dataset.signature, contents)
        shown = {corpus.dataset.name for corpus in corpora} | set(unavailable)
        boards = [board for board in refresh(catalog, store) if board.name in shown]

    by_system = defaultdict(list)
    for evaluation in evaluations:
        if evaluation in filed:
            by_system[evaluation.corpus.dataset.name, evaluation.system.name].append(
                filed[evaluation]
            )
    return RunReport(
        results=[
            run_result(catalog.dataset(name), system, records)
            for (name, system), records in by_system.items()
            if len(records) == seeds
        ],
        boards=boards,
        failures=failures,
        not_applicable=not_applicable,
        unavailable=unavailable,
        workspace=place,
        tracking_uri=tracker.destination.shown,
        tracking_error=tracker.error,
    )


def run_result(dataset: Dataset, system: str, filed: list[Filed]) -> RunResult:
    predictions = np.stack([each.stored.codes(dataset) for each in filed])
    result = assess(answer_key(dataset), system, predictions)
    return RunResult(**vars(result), demo=dataset.card.demo, filed=tuple(filed))


def _problem(workspace: Workspace, evaluation: Evaluation, failure: Failure) -> Problem:
    dataset, system, log = evaluation.corpus.dataset.name, evaluation.system.name, None
    if failure.details:
        log = workspace.state / "logs" / f"{dataset}.{file_name(system)}.{evaluation.seed}.log"
        write_atomic(log, failure.details.encode(errors="replace"), durable=False)
    if failure.applicable:
        notice(f"{system} failed on {dataset}; the others go on.")
    return Problem(dataset, system, evaluation.seed, failure.reason, log)
