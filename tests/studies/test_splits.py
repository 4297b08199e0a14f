from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from deceptbench.studies.splits import shuffled_labels, subsample, training_rows
from made_corpora import made_corpus, made_items

DATASET = made_corpus().dataset
# Every group has one label, and one label is rare.
SKEWED = made_corpus(made_items(100, 1, labels=("truthful",) * 6 + ("deceptive",))).dataset


def groups(dataset, rows):
    return {dataset.manifest.groups[row] for row in rows}


@given(st.sampled_from([0, 1]), st.floats(0.001, 1), st.floats(0, 1), st.integers(0, 9))
def test_samples_are_nested_whole_groups_of_the_training_side(which, large, share, seed):
    dataset = (DATASET, SKEWED)[which]
    split = dataset.splits[0]
    small, big = (subsample(dataset, split, f, seed) for f in (large * share, large))
    assert set(small.train) <= set(big.train) <= set(split.train)
    assert list(big.test) == list(split.test)
    assert not groups(dataset, big.train) & groups(dataset, set(split.train) - set(big.train))
    assert len({dataset.manifest.labels[row] for row in small.train}) == 2
    assert abs(len(big.train) - large * len(split.train)) <= 4


def test_a_sample_keeps_the_shares_of_the_labels():
    split = SKEWED.splits[0]
    whole, half = (
        Counter(SKEWED.manifest.labels[row] for row in subsample(SKEWED, split, f, 0).train)
        for f in (1, 0.5)
    )
    assert whole.total() == len(split.train)
    assert abs(half["deceptive"] - whole["deceptive"] / 2) <= 1


def test_shuffles_keep_the_counts_and_differ_by_seed():
    labels = list(SKEWED.manifest.labels)
    first, second = (shuffled_labels(labels, seed) for seed in (0, 1))
    assert sorted(first) == sorted(labels)
    assert labels != first != second


def test_a_holdout_trains_on_its_training_side_alone():
    items = [replace(i, fold={"1": "test", "2": "dev"}.get(i.fold, "train")) for i in made_items()]
    dataset = made_corpus(items, splits="holdout").dataset
    assert {dataset.manifest.folds[row] for row in training_rows(dataset)} == {"train"}
