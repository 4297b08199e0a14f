"""Bringing a corpus into the store from wherever its card allows."""

from pathlib import Path

from deceptbench.base.errors import InputError, UnavailableError
from deceptbench.base.hashing import digest
from deceptbench.base.workspace import mirror
from deceptbench.corpora.card import Card
from deceptbench.corpora.catalog import Catalog
from deceptbench.corpora.dataset import Corpus
from deceptbench.corpora.download import Downloader
from deceptbench.corpora.importing import import_corpus


def fetch(catalog: Catalog, card: Card, downloader: Downloader) -> Corpus:
    """From beside the card, else from the mirror if one is set, else from the official address."""
    source = card.source
    if source.beside_card:
        return import_corpus(catalog, card, catalog.paths[card.name].parent / source.beside_card)
    if folder := mirror():
        if not source.mirror or not (folder / source.mirror).exists():
            raise UnavailableError(f"DECEPTBENCH_MIRROR has no {source.mirror or card.name}.")
        return _verified(catalog, card, folder / source.mirror)
    if not source.downloads:
        raise UnavailableError("It cannot be downloaded automatically.")
    paths = downloader.get(source.downloads)
    try:
        return _verified(catalog, card, paths[0] if len(paths) == 1 else paths[0].parent)
    except InputError:
        downloader.discard(source.downloads)
        raise


def _verified(catalog: Catalog, card: Card, path: Path) -> Corpus:
    """A manifest verifies the content itself. Until there is one, a checksum stands in for it."""
    expected = card.source.sha256
    if expected and path.is_file() and catalog.find(card.name) is None:
        found = digest(path.read_bytes(), 64)
        if found != expected:
            raise InputError(
                f"{path.name} has the SHA-256 {found}, and the card has {expected}. "
                "If you trust your copy, import it."
            )
    return import_corpus(catalog, card, path)
