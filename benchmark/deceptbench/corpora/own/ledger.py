"""The account of every row that was given."""

import csv
import io
from collections import defaultdict
from dataclasses import dataclass
from typing import get_args

from deceptbench.base.escaping import spreadsheet
from deceptbench.corpora.own.sifting import Fate, Sifted

FORMAT = 1
_EXAMPLES = 3


@dataclass(frozen=True)
class Tally:
    rows: int
    in_dataset: bool
    examples: tuple[str, ...]


def tallies(sifted: Sifted) -> dict[Fate, Tally]:
    """Each row is in exactly one."""
    rows = defaultdict(list)
    for k, fate in enumerate(sifted.fates):
        rows[fate].append(k)
    return {
        fate: Tally(
            len(own := rows[fate]),
            bool(own) and own[0] in sifted.items,
            tuple(sifted.rows[k].where for k in own[:_EXAMPLES]),
        )
        for fate in get_args(Fate)
    }


def ledger_text(sifted: Sifted, ids: dict[int, str]) -> str:
    """A line for each row: where it was, the user's id, its fate, and its id in the dataset."""
    text = io.StringIO()
    text.write(f'# {{"format": {FORMAT}}}\n')
    table = csv.writer(text, delimiter="\t", lineterminator="\n")
    table.writerow(["where", "upstream_id", "fate", "id"])
    table.writerows(
        [spreadsheet(row.where), spreadsheet(row.upstream_id), fate, ids.get(k, "")]
        for k, (row, fate) in enumerate(zip(sifted.rows, sifted.fates, strict=True))
    )
    return text.getvalue()
