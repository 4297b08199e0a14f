"""Each finished split's predictions, kept so that a run resumes where it stopped."""

import json
from functools import cache
from pathlib import Path

from deceptbench.base.files import write_atomic
from deceptbench.base.hashing import digest, fingerprint
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Dataset, Split
from deceptbench.harness.job import Outcome
from deceptbench.results.provenance import environment

FORMAT = 1


@cache
def _code() -> str:
    """All that predictions depend on besides data, so that an edit or upgrade is never masked."""
    package = Path(__file__).parents[1]
    sources = [
        path for layer in ("features", "systems") for path in (package / layer).rglob("[!.]*.*")
    ]
    sources = [path for path in sources if "__pycache__" not in path.parts]
    sources.append(package / "base" / "words.py")
    return fingerprint(sorted(digest(path.read_bytes()) for path in sources), environment())


def fold_path(
    workspace: Workspace, dataset: Dataset, split: Split, revision: str, seed: int
) -> Path:
    card = dataset.card
    data = dataset.signature, card.language, card.labels, split.name
    name = fingerprint(FORMAT, _code(), data, revision, seed, length=32)
    return workspace.state / "cache" / "folds" / f"{name}.json"


def save_fold(path: Path, outcome: Outcome) -> None:
    fields = vars(outcome)
    write_atomic(path, json.dumps([fingerprint(fields), fields]), durable=False)


def load_fold(path: Path) -> Outcome | None:
    """None if the split was never finished or its entry is damaged."""
    try:
        checksum, fields = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return Outcome(**fields) if checksum == fingerprint(fields) else None
