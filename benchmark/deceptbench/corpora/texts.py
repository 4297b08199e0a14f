"""The per-user store of corpus texts, checked against the manifest whenever it is read."""

import json
from collections.abc import Iterable
from pathlib import Path

from deceptbench.base.files import write_atomic
from deceptbench.base.hashing import digest
from deceptbench.base.workspace import corpus_store
from deceptbench.corpora.dataset import Corpus, Dataset
from deceptbench.corpora.item import canonical

FORMAT = 1


def texts_path(dataset: Dataset) -> Path:
    return corpus_store() / "texts" / f"{dataset.name}.{dataset.manifest.inputs}.json"


def save_texts(dataset: Dataset, texts: Iterable[str]) -> Corpus:
    by_hash = {digest(text): text for text in map(canonical, texts)}
    ordered = tuple(by_hash[hashed] for hashed in dataset.manifest.text_hashes)
    content = json.dumps({"format": FORMAT, "texts": ordered}, ensure_ascii=False, indent=0)
    write_atomic(texts_path(dataset), content)
    return Corpus(dataset, ordered)


def stored_texts(dataset: Dataset) -> Corpus | None:
    """None if the texts are absent or damaged, in which case they are obtained again."""
    try:
        texts = tuple(json.loads(texts_path(dataset).read_bytes())["texts"])
        intact = tuple(map(digest, texts)) == dataset.manifest.text_hashes
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return Corpus(dataset, texts) if intact else None
