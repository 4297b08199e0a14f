"""A saved view for MLflow's UI, whose own table of runs shows no scores."""

import json
from collections.abc import Sequence

from deceptbench.base.hashing import digest
from deceptbench.corpora.dataset import Dataset
from deceptbench.tracking.tags import CURRENT, GOLD_TAG, SIGNATURE_TAG, split_signature


def view_tag(dataset: Dataset) -> str:
    return f"mlflow.sharedViewState.{_key(dataset)}"


def view_page(server: str, experiment_id: str, dataset: Dataset) -> str:
    query = f"viewStateShareKey={_key(dataset)}&workflowType=machine_learning"
    return f"{server}/#/experiments/{experiment_id}/runs?{query}"


def scores_view(dataset: Dataset, per_class: Sequence[str]) -> dict[str, str]:
    """The experiment's tag that lists the runs whose scores can be compared, the best first."""
    metric, (inputs, _) = dataset.card.protocol.metric, split_signature(dataset.signature)
    metrics = dict.fromkeys([metric, f"{metric}_low", f"{metric}_high", "accuracy", "macro_f1"])
    columns = [f"metrics.`{name}`" for name in [*metrics, *per_class[:5], "seconds"]]
    state = {
        "searchFilter": (
            f"tags.`{GOLD_TAG}` = '{CURRENT}' and tags.`{SIGNATURE_TAG}` LIKE '{inputs}%'"
        ),
        "orderByKey": f"metrics.`{metric}`",
        "orderByAsc": False,
        "selectedColumns": [*columns, "attributes.`User`"],
    }
    view = {"name": f"Scores v{dataset.card.version}", "createdAt": 0, "state": json.dumps(state)}
    return {view_tag(dataset): json.dumps(view)}


def _key(dataset: Dataset) -> str:
    return f"scores-{digest(split_signature(dataset.signature)[0], 8)}"
