"""What an MLflow run says of a record."""

import json
import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from deceptbench.base.hashing import digest
from deceptbench.corpora.dataset import Dataset
from deceptbench.results.store import Stored
from deceptbench.scoring.key import answer_key
from deceptbench.scoring.metrics import METRICS, confusion, summarise
from deceptbench.scoring.result import assess

RECORD_TAG = "deceptbench.record"
RECORD_FILE = "record.json"
_LONGEST_VALUE = 5_000


@dataclass(frozen=True)
class RunContents:
    id: str
    """What makes logging it twice a no-op."""
    experiment: str
    name: str
    started: datetime
    finished: datetime
    parameters: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    dataset: dict[str, str]
    """The fields of MLflow's dataset input."""
    files: dict[str, bytes]


def safe_key(name: str) -> str:
    """MLflow refuses many characters in a key, and one bad key fails its whole batch."""
    safe = re.sub(r"[^\w -]", "_", name)[:100]
    return safe if safe == name != "" else f"{safe}-{digest(name, 4)}"


def record_contents(stored: Stored, dataset: Dataset) -> RunContents:
    record, card = stored.record, dataset.card
    made, key, codes = record.provenance, answer_key(dataset), stored.codes(dataset)
    result = assess(key, record.system.name, codes)

    metrics: dict[str, float] = {metric: getattr(result, metric) for metric in METRICS}
    if bounds := result.intervals[key.metric]:
        metrics[f"{key.metric}_low"], metrics[f"{key.metric}_high"] = bounds
    for label, scores in result.per_class.items():
        for name in ("precision", "recall", "f1"):
            metrics[f"{name}_{safe_key(label)}"] = getattr(scores, name)
    if made.seconds is not None:
        metrics["seconds"] = made.seconds
    # Folds get keys of their own: as steps, the UI would show the last fold's score as the run's.
    ends = np.cumsum([len(split.test) for split in dataset.splits])[:-1]
    for split, gold, own in zip(
        dataset.splits, np.split(key.gold, ends), np.split(codes, ends), strict=True
    ):
        part = summarise(confusion(gold, own, len(key.labels)), key.labels)
        metrics |= {
            f"{split.name}/accuracy": part.accuracy,
            f"{split.name}/macro_f1": part.macro_f1,
        }

    parameters = {safe_key(name): value for name, value in record.system.parameters.items()} | {
        "system": record.system.name,
        "revision": record.system.revision,
        "seed": record.seed,
        "protocol": dataset.protocol,
    }
    tags = {
        "mlflow.user": made.author,
        "mlflow.source.name": "deceptbench",
        "mlflow.source.git.commit": made.commit,
        "mlflow.note.content": record.system.description,
        "deceptbench.signature": dataset.signature,
        "deceptbench.origin": record.origin,
        "deceptbench.rerun_of": record.rerun_of,
        "deceptbench.supersedes": " ".join(record.supersedes),
        "deceptbench.demo": "true" if card.demo else None,
    }
    return RunContents(
        id=stored.id,
        experiment=f"{card.name} (demo)" if card.demo else card.name,
        name=record.system.name + (f" seed {record.seed}" if record.seed else ""),
        started=made.started,
        finished=made.finished,
        parameters={name: str(value)[:_LONGEST_VALUE] for name, value in parameters.items()},
        metrics=metrics,
        tags={name: value[:_LONGEST_VALUE] for name, value in tags.items() if value},
        dataset={
            "name": card.name,
            "digest": digest(dataset.signature, 8),
            "source_type": "deceptbench",
            "source": json.dumps({"page": card.source.page, "signature": dataset.signature}),
            "profile": json.dumps({"num_rows": len(dataset.manifest)}),
        },
        files={
            RECORD_FILE: stored.path.read_bytes(),
            "confusion_matrix.json": json.dumps(
                {"rows": "gold", "columns": "predicted", "counts": result.confusion},
                indent=1,
                ensure_ascii=False,
            ).encode(),
        },
    )
