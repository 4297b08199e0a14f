"""Bringing a corpus into the store from wherever its card allows."""

import os
from itertools import chain
from pathlib import Path

from deceptbench.base.errors import InputError, UnavailableError
from deceptbench.base.hashing import digest
from deceptbench.base.workspace import mirror
from deceptbench.corpora.card import Card
from deceptbench.corpora.catalog import Catalog, is_built_in
from deceptbench.corpora.dataset import Corpus
from deceptbench.corpora.download import Downloader
from deceptbench.corpora.importing import import_corpus


def fetch(catalog: Catalog, card: Card, downloader: Downloader) -> Corpus:
    """From beside the card, else from the mirror if one is set, else from the official address."""
    source = card.source
    if source.beside_card:
        return import_corpus(catalog, card, _beside(catalog, card, source.beside_card))
    if folder := mirror():
        # By its spelling alone: links in the mirror are the user's own.
        if (named := Path(source.mirror or "")).anchor or ".." in named.parts:
            raise _outside(catalog, card, "mirror", folder)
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


def _beside(catalog: Catalog, card: Card, name: str) -> Path:
    """A card may be anyone's, and so may the links that came with it."""
    folder = catalog.paths[card.name].parent
    path = folder / name
    if not is_built_in(card.name):
        reached = map(os.path.realpath, chain([path], path.rglob("*")))
        if "\0" in name or not all(Path(p).is_relative_to(folder.resolve()) for p in reached):
            raise _outside(catalog, card, "beside_card", folder)
    return path


def _outside(catalog: Catalog, card: Card, field: str, folder: Path) -> InputError:
    return InputError(f"`{field}` in {catalog.paths[card.name]} must stay inside {folder}.")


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
