"""Adding a corpus again: what has changed, and correcting its labels in place."""

from dataclasses import replace

from deceptbench.base.files import write_atomic
from deceptbench.corpora.card import Card, card_text
from deceptbench.corpora.catalog import Catalog
from deceptbench.corpora.dataset import Dataset
from deceptbench.corpora.manifest import Manifest, write_manifest
from deceptbench.corpora.own.ledger import ledger_path

LABELS = "labels"


def on_its_folds(current: Dataset, card: Card, manifest: Manifest) -> Manifest:
    """`manifest` with the folds that its texts already have. The fold rule follows the labels."""
    old = current.manifest
    drawn = card.protocol.splits == current.card.protocol.splits == "five-folds"
    same = (old.ids, old.groups) == (manifest.ids, manifest.groups)
    return replace(manifest, folds=old.folds) if drawn and same else manifest


def differences(current: Dataset, card: Card, manifest: Manifest) -> list[str]:
    """What differs in the data, in words."""
    old = current.manifest
    if (old.ids, old.text_hashes) != (manifest.ids, manifest.text_hashes):
        return ["texts"]
    pairs = {
        "set of labels": (current.card.labels, card.labels),
        LABELS: (old.labels, manifest.labels),
        "groups": (old.groups, manifest.groups),
        "folds": (old.folds, manifest.folds),
        "attributes": (old.attributes, manifest.attributes),
    }
    return [name for name, (before, now) in pairs.items() if before != now]


def correct_labels(catalog: Catalog, current: Dataset, corrected: Dataset, ledger: str) -> None:
    """The manifest comes last: until it is there, the same command does all this again."""
    path = catalog.in_workspace(current.card)
    write_manifest(current.manifest, path.with_suffix(f".gold-{current.manifest.gold}.tsv"))
    write_atomic(ledger_path(path.parent, current.card), ledger)
    write_atomic(catalog.paths[current.name], card_text(corrected.card))
    write_manifest(corrected.manifest, path)
