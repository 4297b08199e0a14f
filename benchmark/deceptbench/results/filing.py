"""Where a finished record goes: onto the board, in place of an older one, or beside its twin."""

from dataclasses import dataclass
from typing import Literal

from deceptbench.corpora.dataset import Dataset
from deceptbench.results.record import Record
from deceptbench.results.store import RecordStore, Stored

Verdict = Literal["new", "unchanged", "reproduced", "not reproduced", "superseded"]


@dataclass(frozen=True)
class Filed:
    stored: Stored
    verdict: Verdict
    differing: int = 0
    """The items on which it differs from the record that was on the board."""


def file_record(
    store: RecordStore, dataset: Dataset, record: Record, *, supersede: bool = False
) -> Filed:
    """Store `record`, unless this very computation has been stored before.

    A new revision replaces the system's earlier ones. A repeat of the revision and seed on the
    board is kept as a re-run; only with `supersede`, and if it differs, does it take that place.
    """
    with store.writing(dataset.name):
        own = [
            stored
            for stored in store.standing(dataset)
            if (stored.record.system.name, stored.record.origin)
            == (record.system.name, record.origin)
        ]
        older = [s.id for s in own if s.record.system.revision != record.system.revision]
        twins = [s for s in own if s.id not in older and s.record.seed == record.seed]
        if not twins:
            # Going back to an earlier revision must not give the very record that was superseded.
            past = [
                s.id for s in store.records(dataset.name) if _same_computation(s.record, record)
            ]
            stored = store.add(record.model_copy(update={"supersedes": (*older, *past)}))
            return Filed(stored, "new")

        twin = twins[0]
        differing = int((twin.codes(dataset) != record.codes(dataset)).sum())
        if supersede and (differing or len(twins) > 1 or older):
            replaced = (*older, *(stored.id for stored in twins))
            stored = store.add(record.model_copy(update={"supersedes": replaced}))
            return Filed(stored, "superseded", differing)
        if _same_computation(twin.record, record):
            return Filed(twin, "unchanged")
        earlier = (s for s in store.reruns(dataset.name) if _same_computation(s.record, record))
        stored = next(earlier, None) or store.add(record.model_copy(update={"rerun_of": twin.id}))
        return Filed(stored, "not reproduced" if differing else "reproduced", differing)


def _same_computation(one: Record, other: Record) -> bool:
    """Cached folds keep their times, so these tell a record put together again from a re-run."""

    def marks(record: Record) -> tuple[object, ...]:
        times = record.provenance.started, record.provenance.seconds
        system = record.system.name, record.system.revision, record.origin
        return *times, *system, record.dataset, record.seed, record.predictions

    return marks(one) == marks(other)
