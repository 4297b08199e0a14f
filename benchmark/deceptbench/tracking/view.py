"""A saved view for MLflow's UI, whose own table of runs shows no scores."""

import json
from collections.abc import Sequence

GOLD_TAG = "deceptbench.gold"
CURRENT, OUTDATED = "current", "outdated"
VIEW = "deceptbench-scores"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"


def scores_view(metric: str, per_class: Sequence[str]) -> dict[str, str]:
    """The experiment's tag that lists runs on the current gold, the best first."""
    metrics = dict.fromkeys([metric, f"{metric}_low", f"{metric}_high", "accuracy", "macro_f1"])
    columns = [
        *(f"metrics.`{name}`" for name in [*metrics, *per_class[:5], "seconds"]),
        "params.`revision`",
        "attributes.`User`",
    ]
    state = {
        "searchFilter": f"tags.`{GOLD_TAG}` = '{CURRENT}'",
        "orderByKey": f"metrics.`{metric}`",
        "orderByAsc": False,
        "selectedColumns": columns,
    }
    return {VIEW_TAG: json.dumps({"name": "Scores", "createdAt": 0, "state": json.dumps(state)})}
