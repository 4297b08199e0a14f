"""Each finished split's predictions, kept so that a run resumes where it stopped."""

import json
from pathlib import Path

from deceptbench.base.files import mark_used, write_atomic
from deceptbench.base.hashing import fingerprint
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Dataset, Split
from deceptbench.harness.cache import cache_folder
from deceptbench.harness.installation import Installation, installation
from deceptbench.harness.job import Outcome

FORMAT = 1


def fold_path(
    workspace: Workspace,
    dataset: Dataset,
    split: Split,
    revision: str,
    seed: int,
    installed: Installation | None = None,
) -> Path:
    """`installed` is where the fold is computed, if that is not here."""
    card, code = dataset.card, (installed or installation()).fingerprint
    data = dataset.signature, card.language, card.labels, split.name
    name = fingerprint(FORMAT, code, data, revision, seed, length=32)
    return cache_folder(workspace).joinpath("folds", f"{name}.json")


def save_fold(path: Path, outcome: Outcome) -> None:
    fields = vars(outcome)
    write_atomic(path, json.dumps([fingerprint(fields), fields]), durable=False)


def load_fold(path: Path) -> Outcome | None:
    """None if the split was never finished or its entry is damaged."""
    try:
        checksum, fields = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, TypeError):
        return None
    if checksum != fingerprint(fields):
        return None
    mark_used(path)
    return Outcome(**fields)
