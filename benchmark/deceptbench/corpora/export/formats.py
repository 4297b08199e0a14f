"""One part as the bytes of one file."""

import csv
import io
import json
import re
from collections.abc import Callable
from typing import Literal

from deceptbench.corpora.card import Card
from deceptbench.corpora.export.parts import Part

Format = Literal["jsonl", "csv", "arff", "hf"]

# `str.splitlines`, and some editors, end a line at each of these.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")
_FORMULA = re.compile(r"[=+@-](?!\d+\Z)")
_ARFF = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def _jsonl(part: Part, card: Card) -> bytes:
    rows = (dict(zip(part.columns, row, strict=True)) for row in _rows(part))
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return _LINE_ENDS.sub(lambda end: f"\\u{ord(end[0]):04x}", text).encode()


def _csv(part: Part, card: Card) -> bytes:
    """A space in front keeps a cell from being a formula.

    Unlike an apostrophe it changes no word, and as no stored text begins with one, stripping it
    gives the text back exactly.
    """
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    table.writerow(part.columns)
    table.writerows([" " + c if _FORMULA.match(c) else c for c in row] for row in _rows(part))
    return text.getvalue().encode()


def _arff(part: Part, card: Card) -> bytes:
    """WEKA wants the same attributes in every part, so a test part has `?` for the last two."""

    def quoted(cell: str) -> str:
        return f"'{cell.translate(_ARFF)}'"

    unknown = ["?", "?"] if part.name == "test" else []
    lines = [
        f"@relation {quoted(card.name)}",
        *(f"@attribute {name} string" for name in ("id", "text", "group")),
        f"@attribute label {{{','.join(map(quoted, card.labels))}}}",
        "@data",
        *(",".join([*map(quoted, row), *unknown]) for row in _rows(part)),
    ]
    return ("\n".join(lines) + "\n").encode()


def _parquet(part: Part, card: Card) -> bytes:
    """The splits of a Hub dataset have the same columns; -1 is its mark for a hidden label."""
    import datasets
    import pyarrow as pa
    import pyarrow.parquet as pq

    features = datasets.Features(
        {name: datasets.Value("string") for name in ("id", "text", "group")}
        | {"label": datasets.ClassLabel(names=list(card.labels))}
    )
    places = {label: place for place, label in enumerate(card.labels)}
    labels = [places[label] for label in part.columns.get("label", ())] or [-1] * len(part)
    columns = {"group": [""] * len(part), **part.columns, "label": labels}
    content = io.BytesIO()
    pq.write_table(pa.table(columns, schema=features.arrow_schema), content)
    return content.getvalue()


def _rows(part: Part) -> "zip[tuple[str, ...]]":
    return zip(*part.columns.values(), strict=True)


WRITERS: dict[Format, tuple[str, Callable[[Part, Card], bytes]]] = {
    "jsonl": ("jsonl", _jsonl),
    "csv": ("csv", _csv),
    "arff": ("arff", _arff),
    "hf": ("parquet", _parquet),
}
"""Each format's suffix and writer."""
