"""The search of correlation-based feature selection (Hall 1999).

A subset of k features has the merit  sum(r_class) / sqrt(k + 2 sum(r_pairs)):  it should predict
the class and not repeat itself. Ties go to whatever was met first.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from deceptbench.features.discretisation import Integers, Reals

# The search keeps this many subsets waiting, and stops after this many fruitless expansions.
PATIENCE = 5
_LEAST_GAIN = 1e-5

Correlate = Callable[[int], Reals]


@dataclass(frozen=True)
class _Subset:
    """A subset, with the running sums that give the merit of all its extensions at once."""

    members: tuple[int, ...]
    relevance: float  # the merit's numerator
    spread: float  # the square of its denominator
    overlap: Reals  # each feature's correlations with the members, summed
    closest: Reals  # and the largest of them

    def plus(self, feature: int, relevance: Reals, correlate: Correlate) -> "_Subset":
        correlations = correlate(feature)
        return _Subset(
            (*self.members, feature),
            self.relevance + relevance[feature],
            self.spread + 1 + 2 * self.overlap[feature],
            self.overlap + correlations,
            np.maximum(self.closest, correlations),
        )

    def extension_merits(self, relevance: Reals) -> Reals:
        merits = (self.relevance + relevance) / np.sqrt(self.spread + 1 + 2 * self.overlap)
        merits[list(self.members)] = -np.inf
        return merits


@dataclass(frozen=True)
class _Extension:
    """A subset that has been scored, but whose own correlations are not needed yet."""

    merit: float
    parent: _Subset
    feature: int


def search(relevance: Reals, correlate: Correlate) -> list[int]:
    """The selected features, given each one's correlation with the class and with any other."""
    subset = _best_first(relevance, correlate)
    return sorted([*subset.members, *_locally_predictive(subset, relevance, correlate)])


def _best_first(relevance: Reals, correlate: Correlate) -> _Subset:
    """Starting empty, grow the most promising subset by one feature until that stops paying."""
    subset = empty = _Subset((), 0.0, 0.0, np.zeros(len(relevance)), np.zeros(len(relevance)))
    best: _Extension | None = None
    waiting: list[_Extension] = []
    fruitless = 0
    while True:
        merits = subset.extension_merits(relevance)
        better = _last_improvement(merits, best.merit if best else 0.0)
        if better is None:
            fruitless += 1
        else:
            best, fruitless = _Extension(merits[better], subset, better), 0
        # A subset reached by two paths waits, and is expanded, twice, as in WEKA.
        waiting += [_Extension(merits[i], subset, int(i)) for i in _highest(merits)]
        waiting = sorted(waiting, key=lambda extension: -extension.merit)[:PATIENCE]
        if fruitless == PATIENCE or not waiting:
            return best.parent.plus(best.feature, relevance, correlate) if best else empty
        head = waiting.pop(0)
        subset = head.parent.plus(head.feature, relevance, correlate)


def _last_improvement(merits: Reals, best: float) -> int | None:
    """Read in order, a merit takes the lead only by a clear margin. Which one ends up leading?"""
    leader = None
    # Only a merit above all before it can lead.
    for feature in np.flatnonzero(merits > np.maximum.accumulate(np.r_[best, merits[:-1]])):
        if merits[feature] - best > _LEAST_GAIN:
            leader, best = int(feature), merits[feature]
    return leader


def _highest(merits: Reals) -> Integers:
    """The few extensions that can enter the queue."""
    threshold = np.partition(merits, -PATIENCE)[-PATIENCE] if len(merits) > PATIENCE else 0.0
    contenders = np.flatnonzero(merits >= max(threshold, 0.0))
    return contenders[np.argsort(-merits[contenders], kind="stable")[:PATIENCE]]


def _locally_predictive(subset: _Subset, relevance: Reals, correlate: Correlate) -> list[int]:
    """Best first, the other features that are at least as close to the class as to any chosen."""
    candidates = np.argsort(-relevance, kind="stable")
    candidates = candidates[~np.isin(candidates, subset.members)]
    closest = subset.closest
    added = []
    while len(candidates := candidates[closest[candidates] <= relevance[candidates]]):
        added.append(int(candidates[0]))
        closest, candidates = np.maximum(closest, correlate(added[-1])), candidates[1:]
    return added
