"""The training and test files that a command is given."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TextIO, get_args

Format = Literal["csv", "jsonl", "arff"]
FORMATS = get_args(Format)

_ARFF = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t", "%": r"\%"})


def write_items(
    path: Path, format: Format, columns: Mapping[str, Sequence[str]], labels: Sequence[str]
) -> None:
    rows = list(zip(*columns.values(), strict=True))
    with path.open("w", encoding="utf-8", newline="") as file:
        if format == "csv":
            csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows([columns, *rows])
        elif format == "jsonl":
            file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        else:
            _write_arff(file, columns, labels)


def _write_arff(file: TextIO, columns: Mapping[str, Sequence[str]], labels: Sequence[str]) -> None:
    """Only the text and the label: WEKA learns from every attribute, and wants equal headers."""
    file.write("@relation texts\n@attribute text string\n")
    file.write(f"@attribute @@label@@ {{{','.join(map(_quoted, labels))}}}\n@data\n")
    texts = columns["text"]
    known = map(_quoted, columns["label"]) if "label" in columns else "?" * len(texts)
    file.writelines(f"{_quoted(text)},{label}\n" for text, label in zip(texts, known, strict=True))


def _quoted(text: str) -> str:
    return f"'{text.translate(_ARFF)}'"
