import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from deceptbench.base.errors import InputError
from deceptbench.corpora.card import read_card
from deceptbench.corpora.catalog import CARDS
from deceptbench.corpora.folds import assign_folds
from deceptbench.corpora.freezing import freeze
from deceptbench.corpora.grouping import connected
from deceptbench.corpora.item import Item, duplicate_key, text_hash

CARD = read_card(CARDS / "derev.toml")
LABELS = st.sampled_from(CARD.labels)
LONERS = [Item(f"loner {n}", CARD.labels[n % 2], "") for n in range(5)]
ITEMS = st.lists(
    st.builds(
        Item,
        text=st.builds(str.format, st.sampled_from(["a {}", "A  {}!"]), st.integers(0, 40)),
        label=LABELS,
        where=st.just(""),
        group=st.none() | st.integers(0, 30).map(str),
    ),
    max_size=60,
).map(lambda items: items + LONERS)


@given(ITEMS, st.randoms())
def test_the_manifest_does_not_depend_on_row_order(items, rng):
    assert freeze(CARD, items) == freeze(CARD, rng.sample(items, len(items)))


@given(ITEMS)
def test_no_group_and_no_duplicate_is_in_two_folds(items):
    manifest = freeze(CARD, items)
    fold_of = dict(zip(manifest.text_hashes, manifest.folds, strict=True))
    assert len(set(zip(manifest.text_hashes, manifest.folds, strict=True))) == len(fold_of)
    seen = {}
    for item in items:
        fold = fold_of[text_hash(item.text)]
        assert seen.setdefault(duplicate_key(item.text), fold) == fold
        assert item.group is None or seen.setdefault(("group", item.group), fold) == fold
    assert set(manifest.folds) == set("12345")
    assert len(set(manifest.ids)) == len(items)


@given(st.lists(LABELS, min_size=5, max_size=200))
def test_single_texts_are_spread_evenly_in_each_class(labels):
    folds = assign_folds([str(n) for n in range(len(labels))], labels)
    cells = Counter(zip(folds, labels, strict=True))
    for label in set(labels):
        sizes = [cells[fold, label] for fold in range(5)]
        assert max(sizes) - min(sizes) <= 1


def test_the_rule_worked_by_hand():
    # a goes first as the largest; f, a lie, joins the fold that has the fewest lies and texts.
    groups = list("aaabbccddef")
    labels = list("TTLTLTLTLTL")
    assert assign_folds(groups, labels) == [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_connected_rows_are_the_components_of_the_graph_of_all_pairs():
    rng = random.Random(0)
    keys = [[rng.randrange(400) for _ in range(300)] for _ in range(2)]
    edges = [(i, j) for i in range(300) for j in range(i) if any(k[i] == k[j] for k in keys)]
    graph = coo_array(([1] * len(edges), tuple(zip(*edges, strict=True))), shape=(300, 300))
    count, component = connected_components(graph, directed=False)
    found = connected(*keys)
    assert len(found) == count
    assert all(len(set(component[rows])) == 1 for rows in found)


def test_near_duplicates_share_a_fold():
    stories = [" ".join(f"w{n}x{k}" for k in range(20)) for n in range(30)]
    items = [Item(story + end, "truthful", "") for story in stories for end in ("", " and more")]
    manifest = freeze(CARD, items)
    fold_of = dict(zip(manifest.text_hashes, manifest.folds, strict=True))
    assert len(set(manifest.groups)) == 30
    assert all(fold_of[text_hash(s)] == fold_of[text_hash(s + " and more")] for s in stories)


def test_texts_from_one_template_still_get_even_folds():
    form = "I hereby state that on the day in question I was at home, in room {}"
    items = [Item(form.format(n), CARD.labels[n % 2], "", str(n // 2)) for n in range(100)]
    assert set(Counter(freeze(CARD, items).folds).values()) == {20}


def test_ids_do_not_depend_on_labels():
    items = [Item(f"text {n}", CARD.labels[n < 10], "") for n in range(20)]
    swapped = [Item(f"text {n}", CARD.labels[n % 2], "") for n in range(20)]
    assert freeze(CARD, items).inputs == freeze(CARD, swapped).inputs


def test_too_few_groups_are_refused():
    with pytest.raises(InputError, match="at least 5 groups, and there are 4"):
        assign_folds(list("abcd"), list("TLTL"))
