"""A manifest: all that scoring needs to know of a dataset, without its texts."""

import csv
import io
import json
import operator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from deceptbench.base.errors import InputError
from deceptbench.base.files import write_atomic
from deceptbench.base.hashing import digest
from deceptbench.tables.writing import delimited

FORMAT = 1
_COLUMNS = ("id", "label", "group", "fold", "text_hash", "tokens")

Column = tuple[str, ...]


@dataclass(frozen=True)
class Manifest:
    """Columns with a row per text, in order of id, which does not depend on the label."""

    ids: Column
    labels: Column
    groups: Column
    folds: Column
    """`1` to `5`, or `train`, `dev` and `test`."""
    text_hashes: Column
    tokens: tuple[int, ...]
    attributes: dict[str, Column]
    types: int
    """Distinct words in the whole dataset, case kept."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def inputs(self) -> str:
        """The fingerprint of the texts."""
        return self._fingerprint(self.text_hashes)

    @cached_property
    def splits(self) -> str:
        """The fingerprint of folds and groups."""
        return self._fingerprint(self.folds, self.groups)

    @cached_property
    def gold(self) -> str:
        """The fingerprint of the labels."""
        return self._fingerprint(self.labels)

    def _fingerprint(self, *columns: Column) -> str:
        return digest("\n".join("\t".join(column) for column in (self.ids, *columns)), 8)


def manifest_text(manifest: Manifest) -> str:
    m = manifest
    about = json.dumps({"format": FORMAT, "texts": len(m), "types": m.types})
    columns = [m.ids, m.labels, m.groups, m.folds, m.text_hashes, m.tokens, *m.attributes.values()]
    rows = [(*_COLUMNS, *m.attributes), *zip(*columns, strict=True)]
    return f"# {about}\n" + delimited(rows, "\t")


def write_manifest(manifest: Manifest, path: Path) -> None:
    write_atomic(path, manifest_text(manifest))


def read_manifest(path: Path) -> Manifest:
    return parse_manifest(path.read_bytes(), str(path))


def parse_manifest(content: bytes, name: str) -> Manifest:
    try:
        file = io.StringIO(content.decode(), newline="")
        about = json.loads(file.readline().removeprefix("#"))
        if about["format"] != FORMAT:
            raise ValueError(f"it has format {about['format']}, which needs a newer deceptbench")
        header, *rows = csv.reader(file, delimiter="\t")
        if tuple(header[: len(_COLUMNS)]) != _COLUMNS or len(rows) != about["texts"]:
            raise ValueError("rows or columns are missing")
        ids, labels, groups, folds, hashes, tokens, *extra = zip(*rows, strict=True)
        attributes = dict(zip(header[len(_COLUMNS) :], extra, strict=True))
        counts, types = tuple(map(int, tokens)), operator.index(about["types"])
        return Manifest(ids, labels, groups, folds, hashes, counts, attributes, types)
    except (ValueError, KeyError, TypeError, RecursionError, csv.Error) as error:
        raise InputError(
            f"The manifest {name} cannot be read: {error}. Restore it from version control."
        ) from None
