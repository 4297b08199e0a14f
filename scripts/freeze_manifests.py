"""Ship a manifest for each built-in card that lacks one and whose whole corpus can be had.

Run it after adding a card, or after raising a card's version. It never changes a shipped manifest.
"""

from deceptbench.base.errors import UnavailableError
from deceptbench.base.workspace import Workspace
from deceptbench.corpora.catalog import CARDS, Catalog, shipped_manifest
from deceptbench.corpora.loading import Loader
from deceptbench.corpora.manifest import write_manifest


def main() -> None:
    catalog = Catalog(Workspace.at(CARDS))
    loader = Loader(catalog)
    for card in catalog.cards():
        path = shipped_manifest(card)
        if not path.exists():
            try:
                write_manifest(loader.load(card.name).dataset.manifest, path)
                print(f"Wrote {path}")
            except UnavailableError as error:
                print(error)


if __name__ == "__main__":
    main()
