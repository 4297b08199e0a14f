"""What each exported file holds: no more than the harness would show a system."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from deceptbench.corpora.copies import find_copies
from deceptbench.corpora.dataset import Corpus, Split
from deceptbench.corpora.folds import assign_folds
from deceptbench.corpora.grouping import kept_together

_DEV_IS_ONE_IN = 5


@dataclass(frozen=True)
class Part:
    fold: str
    """`fold1`, `fold2`, ...; empty for a holdout."""
    name: str
    """`train`, `dev` or `test`."""
    columns: dict[str, list[str]]
    """`id` and `text`; and except in a test part, `group` and `label`."""

    def __len__(self) -> int:
        return len(self.columns["id"])

    def path(self, suffix: str) -> str:
        return f"{self.fold}/{self.name}.{suffix}".lstrip("/")


def parts(corpus: Corpus, *, dev: bool) -> Iterator[Part]:
    """Rows are in order of id, which follows from the text and not from the label."""
    dataset, manifest = corpus.dataset, corpus.dataset.manifest
    shown = {"id": manifest.ids, "text": corpus.texts}
    labelled = shown | {"group": manifest.groups, "label": manifest.labels}
    official = [row for row, fold in enumerate(manifest.folds) if fold == "dev"]
    for split in dataset.splits:
        held = (official or _carved(corpus, split)) if dev else []
        sides = {
            "train": sorted(set(split.train.tolist()).difference(held)),
            "dev": held,
            "test": split.test.tolist(),
        }
        for name, rows in sides.items():
            columns = shown if name == "test" else labelled
            if rows:
                cells = {title: [column[row] for row in rows] for title, column in columns.items()}
                yield Part(split.name if dataset.cross_validated else "", name, cells)


def _carved(corpus: Corpus, split: Split) -> list[int]:
    """A fifth of the training side by the fold rule; none if that would take a label away."""
    manifest, rows = corpus.dataset.manifest, split.train.tolist()
    groups: Sequence[str] = [manifest.groups[row] for row in rows]
    if corpus.dataset.card.protocol.splits != "five-folds":  # There, copies share a group already.
        joined = kept_together(groups, find_copies([corpus.texts[row] for row in rows]))
        first = {k: groups[members[0]] for members in joined for k in members}
        groups = [first[k] for k in range(len(rows))]
    labels = [manifest.labels[row] for row in rows]
    folds = assign_folds(groups, labels, min(_DEV_IS_ONE_IN, len(set(groups))))
    last = max(folds)
    if {label for label, fold in zip(labels, folds, strict=True) if fold != last} != set(labels):
        return []
    return [row for row, fold in zip(rows, folds, strict=True) if fold == last]
