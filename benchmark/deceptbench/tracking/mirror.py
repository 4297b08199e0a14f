"""Logging runs to MLflow: an experiment per dataset, a run per record, and never one twice."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param, Run
from mlflow.exceptions import MlflowException

from deceptbench.base.hashing import digest
from deceptbench.tracking.connection import artifact_folder
from deceptbench.tracking.contents import RECORD_TAG, RunContents
from deceptbench.tracking.destination import Destination

PREFIX = "deceptbench/"


def runs_of(client: MlflowClient, experiment_id: str, condition: str = "") -> Iterator[Run]:
    """All of them: one search stops at 1,000."""
    token = None
    while True:
        page = client.search_runs([experiment_id], condition, page_token=token)
        yield from page
        if not (token := page.token):
            return


class Mirror:
    def __init__(self, client: MlflowClient, destination: Destination) -> None:
        self._client = client
        self._destination = destination
        self._experiments: dict[str, str] = {}

    def log(self, contents: RunContents) -> bool:
        """Whether a run was added."""
        with self._destination.workspace.lock("mlflow-runs"):
            experiment = self._experiment(contents.experiment)
            condition = f"tags.`{RECORD_TAG}` = '{contents.id}'"
            earlier = list(runs_of(self._client, experiment, condition))
            missing = not any(run.info.status == "FINISHED" for run in earlier)
            if missing:
                for interrupted in earlier:
                    self._client.delete_run(interrupted.info.run_id)
                self._create_run(experiment, contents)
            self._destination.note_logged(contents.id)
        return missing

    def _experiment(self, dataset: str) -> str:
        """A deleted experiment keeps its name taken, so its successor gets a number."""
        numbers = count(1)
        while dataset not in self._experiments:
            number = next(numbers)
            name = PREFIX + dataset + (f" ({number})" if number > 1 else "")
            found = self._client.get_experiment_by_name(name) or self._create_experiment(name)
            if found.lifecycle_stage == "active":
                self._experiments[dataset] = found.experiment_id
        return self._experiments[dataset]

    def _create_experiment(self, name: str) -> Experiment:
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

    def _create_run(self, experiment: str, contents: RunContents) -> None:
        client = self._client
        started, finished = (
            int(t.timestamp() * 1000) for t in (contents.started, contents.finished)
        )
        tags = contents.tags | {RECORD_TAG: contents.id}
        run_id = client.create_run(experiment, started, tags, contents.name).info.run_id
        client.log_batch(
            run_id,
            [Metric(name, value, finished, 0) for name, value in contents.metrics.items()],
            [Param(name, value) for name, value in contents.parameters.items()],
        )
        context = InputTag("mlflow.data.context", "evaluation")
        client.log_inputs(run_id, [DatasetInput(Dataset(**contents.dataset), [context])])
        with TemporaryDirectory(prefix="deceptbench-") as folder:
            for name, content in contents.files.items():
                Path(folder, name).write_bytes(content)
            client.log_artifacts(run_id, folder)
        client.set_terminated(run_id, end_time=finished)
