import csv
import warnings
import zipfile

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import weka
from deceptbench.features import discretisation
from deceptbench.features.selection import CorrelationSelection


def selected(matrix, labels):
    return CorrelationSelection().fit(matrix, labels).get_support(indices=True).tolist()


def reviews(corpora, polarities=("positive",)):
    with zipfile.ZipFile(corpora / "op_spam_v1.4.zip") as archive:
        names = [name for name in sorted(archive.namelist()) if name.endswith(".txt")]
        names = [name for name in names if any(f"/{p}_polarity/" in name for p in polarities)]
        return [archive.read(n).decode() for n in names], [n.rsplit("/", 2)[0] for n in names]


def four_kinds_of_review(corpora):
    texts, labels = reviews(corpora, ("positive", "negative"))
    return texts[::3], labels[::3]


def essays(corpora):
    texts, labels = [], []
    for path in sorted(corpora.glob("crossCulturalDeception.2014/EnglishUS/ab/*")):
        lines = [line for line in path.read_text(errors="replace").split("\n") if "\t" in line]
        texts += [line.split("\t", 1)[1] for line in lines]
        labels += [path.suffix] * len(lines)
    return texts, labels


def tweets(corpora):
    with next(corpora.glob("apda/*Twitter*training*")).open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    return [row[2] for row in rows], [row[1] for row in rows]


REAL = {
    "binary reviews": (reviews, CountVectorizer(binary=True, max_features=400)),
    "binary essays": (essays, CountVectorizer(binary=True, min_df=2)),
    "binary tweets": (tweets, CountVectorizer(binary=True, max_features=500)),
    "word counts": (essays, CountVectorizer(min_df=3)),
    "letter counts": (reviews, CountVectorizer(analyzer="char", lowercase=False)),
    "tf-idf, four classes": (four_kinds_of_review, TfidfVectorizer(max_features=300)),
    "dense and signed": (
        tweets,
        make_pipeline(TfidfVectorizer(), TruncatedSVD(40, random_state=0)),
    ),
}


@pytest.fixture
def oracle(require):
    require(weka.AVAILABLE, weka.MISSING)
    return weka


@pytest.mark.parametrize("name", REAL)
def test_selects_what_weka_selects_on_real_matrices(name, mirror, oracle):
    read, vectoriser = REAL[name]
    texts, labels = read(mirror)
    matrix = vectoriser.fit_transform(texts)
    expected = oracle.select(matrix, labels)
    assert len(expected) > 3
    assert selected(matrix, labels) == expected


def tied(seed):
    """Few rows, few values and repeated columns, so that ties are everywhere."""
    random = np.random.default_rng(seed)
    labels = np.arange(36) % (2 + seed % 2)
    matrix = random.integers(-1, 3, (36, 60)) + labels[:, None] * (random.random((36, 60)) < 0.5)
    return matrix[:, random.integers(0, 60, 90)], labels


@pytest.mark.parametrize("seed", range(3))
def test_breaks_ties_as_weka_does(seed, oracle):
    assert selected(*tied(seed)) == oracle.select(*tied(seed))


def test_cuts_where_weka_cuts(oracle):
    random = np.random.default_rng(0)
    labels = np.arange(120) % 3
    signal = labels[:, None] * random.uniform(0, 4, 200) - 2
    matrix = np.round(signal + random.normal(size=(120, 200)), 1) * (
        random.random((120, 200)) < 0.8
    )
    # Neighbouring numbers, whose midpoint rounds up in one column and down in the other.
    matrix[:, 0] = 1 + np.finfo(float).eps * (labels + 1)
    matrix[:, 1] = 1 + np.finfo(float).eps * (labels > 0)

    bins = discretisation.discretise(sparse.csc_array(matrix), labels)
    ours = np.tile(bins.implicit, (120, 1))
    rows, numbers = bins.members.nonzero()
    ours[rows, np.searchsorted(bins.edges, numbers, side="right") - 1] = numbers
    expected = oracle.bins(matrix[:, 1:], labels)
    assert expected.max() >= 3
    assert np.array_equal((ours - bins.edges[:-1])[:, 1:], expected)
    assert (ours[:3, 0] - bins.edges[0]).tolist() == [0, 0, 1]


def test_keeps_the_first_column_when_none_is_informative_as_weka_does(oracle):
    matrix, labels = np.tile([[1, 0, 2], [0, 0, 1]], (10, 1)), [0, 0, 1, 1] * 5
    assert selected(matrix, labels) == oracle.select(matrix, labels) == [0]


def test_drops_noise_and_copies_and_names_what_it_keeps():
    labels = np.array(["lie", "truth"] * 20)
    cue = (labels == "lie") & (np.arange(40) > 3)
    matrix = np.c_[np.arange(40) // 20, cue, cue]
    selection = CorrelationSelection().fit(matrix, labels)
    assert selection.get_feature_names_out(["noise", "cue", "copy"]).tolist() == ["cue"]
    assert np.array_equal(selection.transform(matrix), matrix[:, [1]])


@pytest.mark.parametrize("seed", range(5))
def test_storage_row_order_and_block_size_change_nothing(seed, monkeypatch):
    matrix, labels = tied(seed)
    expected = selected(matrix, labels)
    stored_zeros = sparse.csc_array(matrix + 9)
    stored_zeros.data -= 9
    assert selected(stored_zeros, labels) == expected
    assert stored_zeros.nnz == matrix.size
    assert selected(sparse.csr_matrix(matrix[::-1], dtype=np.float32), labels[::-1]) == expected
    monkeypatch.setattr(discretisation, "_BLOCK_CELLS", 200)
    assert selected(matrix, labels) == expected


@pytest.mark.parametrize("matrix", [np.zeros((4, 0)), sparse.csr_array((4, 0))])
def test_no_columns_in_gives_no_columns_out_without_a_warning(matrix):
    with warnings.catch_warnings(action="error"):
        selection = CorrelationSelection().fit(matrix, list("abab"))
        assert selection.transform(matrix).shape == (4, 0)
    assert selection.get_feature_names_out().tolist() == []


@pytest.mark.parametrize("labels", ["aaaa", "abab"])
def test_a_matrix_of_zeros_or_a_single_class_is_no_error(labels):
    assert selected(sparse.csr_array((4, 3)), list(labels)) == [0]


def test_follows_scikit_learns_conventions():
    reason = "a text may have no features, and then there are no columns to select from"
    check_estimator(
        CorrelationSelection(),
        expected_failed_checks={"check_estimators_empty_data_messages": reason},
        on_skip=None,
    )
