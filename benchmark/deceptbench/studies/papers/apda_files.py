"""APDA's unlabelled test files, and runs in the format that the task asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from deceptbench.base.errors import InputError
from deceptbench.corpora.item import canonical
from deceptbench.corpora.readers.apda import is_header
from deceptbench.tables.archives import is_archive, read_members
from deceptbench.tables.read import read_table
from deceptbench.tables.table import quoted
from deceptbench.tables.writing import csv_text

GENRES = {"apda-twitter": "Twitter", "apda-news": "News"}
ANSWERS = {"truthful": "Truth", "deceptive": "Lie"}

_TEST_FILE = re.compile(r"-corpus\.test[^/]*\.csv$", re.IGNORECASE)
# An id goes into the run unchanged, so it must not be anything that a spreadsheet would execute.
_ID = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Unlabelled:
    ids: list[str]
    """Some repeat, and the run repeats them."""
    texts: list[str]


def read_test_files(paths: Sequence[Path]) -> dict[str, Unlabelled]:
    """By dataset. Each path is a test file, or a folder or an archive that holds them."""
    found = {}
    for path in paths:
        for name, content in _files(path).items():
            base = PurePosixPath(name).name.lower()
            datasets = [dataset for dataset, genre in GENRES.items() if genre.lower() in base]
            if len(datasets) != 1:
                raise InputError(f"{name}: put either News or Twitter in the file's name.")
            if datasets[0] in found:
                raise InputError(f"{name} is a second test file of {datasets[0]}. Give only one.")
            found[datasets[0]] = _read(name, content)
    return found


def holds_test_files(folder: Path) -> bool:
    return any(_TEST_FILE.search(path.name) for path in folder.rglob("*"))


def run_name(dataset: str) -> str:
    return f"APDA@FIRE.Qatar-{GENRES[dataset]}-predictions.test.20190608.csv"


def run_text(ids: Sequence[str], labels: Sequence[str]) -> str:
    return csv_text({"id": ids, "prediction": [ANSWERS[label] for label in labels]})


def _files(path: Path) -> dict[str, bytes]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Name APDA's test file, or its folder or archive.")
    if not path.is_dir() and not is_archive(path):
        return {path.as_posix(): path.read_bytes()}
    if members := read_members(path, wanted=lambda name: bool(_TEST_FILE.search(name))):
        return members
    raise InputError(
        f"{path} holds no file like APDA@FIRE.Qatar-News-corpus.test.20190608.csv. Name the file."
    )


def _read(name: str, content: bytes) -> Unlabelled:
    table = read_table(content, name=name, is_header=is_header)
    if not table.header and len(table.columns) not in (2, 3):
        raise InputError(
            f"{name} has {len(table.columns)} columns. A test file has id, ? and text, or a header "
            "that names `id` and `text`."
        )
    places = ("id", "text") if table.header else ("1", str(len(table.columns)))
    ids, texts = ([canonical(cell) for cell in table.column(place)] for place in places)
    if not ids:
        raise InputError(f"{name} holds no texts. Check that it was saved in full.")
    labels = table.column("2") if len(table.columns) == 3 else [""] * len(ids)
    for row, (identity, label, text) in enumerate(zip(ids, labels, texts, strict=True)):
        where = f"{name}, line {table.line(row)}"
        if label.strip().capitalize() in ANSWERS.values():
            raise InputError(f"{where}: it has a label, like a training file. Name the test file.")
        if not _ID.fullmatch(identity):
            raise InputError(f"{where}: {quoted(identity)} is not an id. Use the original file.")
        if text in ("", "?"):
            raise InputError(f"{where}: the text is missing. Use the original file.")
    return Unlabelled(ids, texts)
