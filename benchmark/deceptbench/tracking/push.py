"""Sending a workspace's records to MLflow."""

from collections.abc import Sequence

from mlflow import MlflowClient

from deceptbench.base.progress import progress
from deceptbench.corpora.catalog import Catalog, shipped_manifest
from deceptbench.corpora.dataset import Dataset
from deceptbench.results.record import Binding
from deceptbench.results.store import RecordStore, Stored
from deceptbench.tracking.contents import RunContents, record_contents, unscored_contents
from deceptbench.tracking.destination import Destination
from deceptbench.tracking.mirror import Mirror
from deceptbench.tracking.parcel import parcel_contents
from deceptbench.tracking.transfers import Pushed


def push(client: MlflowClient, destination: Destination, names: Sequence[str]) -> Pushed:
    """It asks MLflow about every record, whatever has been logged from here before."""
    catalog, store = Catalog(destination.workspace), RecordStore(destination.workspace)
    mirror = Mirror(client, destination, survey=True)
    records = {name: store.records(name) + store.reruns(name) for name in names}
    total, sent, parcels = sum(map(len, records.values())), 0, []
    with progress("Checking and sending records", total) as advance:
        for name in filter(records.get, names):
            dataset = catalog.find(name) if name in catalog.paths else None
            unshipped = dataset and not shipped_manifest(dataset.card).exists()
            if dataset and unshipped and destination.server:
                parcels += [name] if mirror.log(parcel_contents(dataset)) else []
            for stored in records[name]:
                sent += mirror.log(_contents(stored, dataset))
                advance(1)
    return Pushed(destination.shown, sent, total - sent, parcels)


def _contents(stored: Stored, dataset: Dataset | None) -> RunContents:
    if dataset and stored.record.dataset == Binding.of(dataset):
        return record_contents(stored, dataset)
    return unscored_contents(stored, demo=bool(dataset and dataset.card.demo))
