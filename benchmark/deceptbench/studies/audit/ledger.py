"""The ids and row order that a user's dataset had in its own file."""

import csv

from deceptbench.base.errors import InputError
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.dataset import Corpus
from deceptbench.corpora.own.saving import ledger_path
from deceptbench.studies.audit.report import Upstream


def kept_upstream(workspace: Workspace, corpus: Corpus) -> Upstream | None:
    """From the account of rows that `datasets add` wrote, if that is in the workspace."""
    card, manifest = corpus.dataset.card, corpus.dataset.manifest
    path = ledger_path(workspace.datasets / card.name, card)
    if not path.is_file():
        return None
    try:
        with path.open(encoding="utf-8", newline="") as file:
            file.readline()
            lines = enumerate(csv.DictReader(file, delimiter="\t"))
            by_id = {line["id"]: (number, line["upstream_id"]) for number, line in lines}
        numbers, ids = zip(*(by_id[name] for name in manifest.ids), strict=True)
    except (ValueError, KeyError, csv.Error):
        raise InputError(
            f"{path} does not account for the rows of {card.name}. Restore it from version "
            "control, or remove it to audit without your own ids and row order."
        ) from None
    return Upstream(corpus.texts, manifest.labels, ids if any(ids) else None, numbers)
