"""Logging runs to MLflow: an experiment per dataset, a run per record, and never one twice."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param, Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from deceptbench.base.hashing import digest
from deceptbench.tracking.contents import RunContents
from deceptbench.tracking.corrections import current_signature, run_name
from deceptbench.tracking.database import artifact_folder
from deceptbench.tracking.destination import Destination
from deceptbench.tracking.search import PREFIX, runs_of
from deceptbench.tracking.tags import CURRENT, GOLD_TAG, OUTDATED, RECORD_TAG, SIGNATURE_TAG

_COLLISIONS = 3
"""When two workspaces insert the same tag or dataset at once, MLflow fails one with BAD_REQUEST."""


class Mirror:
    """With `survey`, one listing of an experiment spares a search for each run that it has."""

    def __init__(self, client: MlflowClient, destination: Destination, survey: bool = False):
        self._client = client
        self._destination = destination
        self._survey = survey
        self._experiments: dict[str, Experiment] = {}
        self._surveyed: dict[tuple[str, str], list[Run]] = defaultdict(list)
        self._current: dict[tuple[str, str], str] = {}

    def log(self, contents: RunContents) -> bool:
        """Whether a run was added. One that is unfinished or has outdated scores is replaced."""
        for _ in range(_COLLISIONS):
            try:
                return self._log(contents)
            except MlflowException as error:
                if error.error_code != "BAD_REQUEST":
                    raise
        return self._log(contents)

    def _log(self, contents: RunContents) -> bool:
        with self._destination.workspace.lock("mlflow-runs"):
            experiment = self._experiment(contents)
            current = self._current_signature(experiment, contents.signature)
            earlier = self._surveyed.get((experiment, contents.id), [])
            if not _any_serves(earlier, contents, current):
                earlier = self._runs(experiment, contents.id)
            missing = not _any_serves(earlier, contents, current)
            if missing and not self._replace(experiment, contents, current, earlier):
                return False
            # Also when nothing was missing: a kill may have come between the new run and this.
            finished = filter(_finished, earlier)
            self._delete([run for run in finished if not _any_serves([run], contents, current)])
            self._destination.note_logged(contents.id, contents.signature)
        return missing

    def _replace(
        self, experiment: str, contents: RunContents, current: str | None, earlier: list[Run]
    ) -> bool:
        """False if another workspace took our unfinished run for a killed one, and took over."""
        client, outdated = self._client, contents.signature != current
        self._delete([run for run in earlier if not _finished(run)])
        tags = contents.tags | {RECORD_TAG: contents.id}
        if contents.signature:
            tags |= {SIGNATURE_TAG: contents.signature, GOLD_TAG: OUTDATED if outdated else CURRENT}
        started = int(contents.started.timestamp() * 1000)
        name = run_name(contents.name, outdated=outdated)
        run = client.create_run(experiment, started, tags, name)
        try:
            self._fill(run, contents)
        except MlflowException as error:
            if error.error_code == "INVALID_PARAMETER_VALUE" and self._deleted(run):
                return False
            raise
        if self._destination.server is not None:
            # Our lock binds no other workspace. Of twins, all keep the one with the least id.
            runs = self._runs(experiment, contents.id)
            twins = [run for run in runs if _any_serves([run], contents, contents.signature)]
            self._delete(sorted(twins, key=lambda twin: twin.info.run_id)[1:])
        return True

    def _fill(self, run: Run, contents: RunContents) -> None:
        client, run_id = self._client, run.info.run_id
        finished = int(contents.finished.timestamp() * 1000)
        client.log_batch(
            run_id,
            [Metric(name, value, finished, 0) for name, value in contents.metrics.items()],
            [Param(name, value) for name, value in contents.parameters.items()],
        )
        if contents.dataset:
            context = InputTag("mlflow.data.context", "evaluation")
            client.log_inputs(run_id, [DatasetInput(Dataset(**contents.dataset), [context])])
        with TemporaryDirectory(prefix="deceptbench-") as folder:
            for name, content in contents.files.items():
                Path(folder, name).write_bytes(content)
            # The client's own `log_artifacts` would first read the whole run back.
            artifacts = get_artifact_repository(run.info.artifact_uri, self._destination.uri)
            artifacts.log_artifacts(folder)
        client.set_terminated(run_id, end_time=finished)

    def _runs(self, experiment: str, identity: str) -> list[Run]:
        return list(runs_of(self._client, experiment, f"tags.`{RECORD_TAG}` = '{identity}'"))

    def _delete(self, runs: list[Run]) -> None:
        for run in runs:
            self._client.delete_run(run.info.run_id)

    def _deleted(self, run: Run) -> bool:
        return bool(self._client.get_run(run.info.run_id).info.lifecycle_stage == "deleted")

    def _current_signature(self, experiment: str, ours: str | None) -> str | None:
        if ours is None:
            return None
        if (experiment, ours) not in self._current:
            self._current[experiment, ours] = current_signature(
                self._client, self._destination, experiment, ours
            )
        return self._current[experiment, ours]

    def _experiment(self, contents: RunContents) -> str:
        found = self._experiments.get(contents.experiment)
        if found is None:
            found = self._experiments[contents.experiment] = self._active(contents.experiment)
            for run in runs_of(self._client, found.experiment_id) if self._survey else ():
                self._surveyed[found.experiment_id, run.data.tags.get(RECORD_TAG, "")].append(run)
        for tag in contents.experiment_tags.keys() - found.tags.keys():
            self._client.set_experiment_tag(found.experiment_id, tag, contents.experiment_tags[tag])
            found.tags[tag] = contents.experiment_tags[tag]
        return str(found.experiment_id)

    def _active(self, dataset: str) -> Experiment:
        """A deleted experiment keeps its name taken, so its successor gets a number."""
        names = (PREFIX + dataset + (f" ({n})" if n > 1 else "") for n in count(1))
        found = (self._client.get_experiment_by_name(name) or self._create(name) for name in names)
        return next(each for each in found if each.lifecycle_stage == "active")

    def _create(self, name: str) -> Experiment:
        folder = artifact_folder(self._destination)
        try:
            self._client.create_experiment(
                name,
                folder and f"{folder}/{digest(name, 8)}",
                {"mlflow.experimentKind": "custom_model_development"},
            )
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another workspace was quicker.
                raise
        found = self._client.get_experiment_by_name(name)
        assert found is not None
        return found


def _finished(run: Run) -> bool:
    return bool(run.info.status == "FINISHED")


def _any_serves(runs: list[Run], contents: RunContents, current: str | None) -> bool:
    """Whether one of them says all that `contents` would, or says it on a better gold."""
    good = contents.signature, current
    return any(
        _finished(run) and (contents.signature is None or run.data.tags.get(SIGNATURE_TAG) in good)
        for run in runs
    )
