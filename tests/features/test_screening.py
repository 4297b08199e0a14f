import numpy as np
import pytest
from scipy import stats

from deceptbench.features.screening import RateScreening, author_pairs

NAMES = ["steady", "shifted", "rare", "erratic", "skewed"]


def corpus(authors=60):
    """Two good rates, and one that fails each stage."""
    normal = stats.norm.ppf((np.arange(authors) + 0.5) / authors)
    rare = np.where(np.arange(authors) % 3 == 0, 1.0, 0.0)
    truthful = np.c_[10 + normal, 20 + normal, rare, 10 + normal, np.exp(normal)]
    deceptive = truthful * [1, 1.1, 1, 1.6, 1]
    labels = np.repeat(["truthful", "deceptive"], authors)
    return np.vstack([truthful, deceptive]), labels, [*range(authors)] * 2


def survivors(screening):
    return screening.get_feature_names_out(NAMES).tolist()


def test_each_stage_removes_the_rate_that_fails_it_and_shows_its_figures():
    matrix, labels, groups = corpus()
    screening = RateScreening().fit(matrix, labels, groups)
    frequency, variation, normality, student = (s.table(NAMES) for s in screening.stages_.values())
    assert [table.index[~table.kept].tolist() for table in (frequency, variation, normality)] == [
        ["rare"],
        ["erratic"],
        ["skewed"],
    ]
    assert frequency.frequency["rare"] == pytest.approx(100 / 3)
    assert frequency.difference["shifted"] == pytest.approx(10)
    assert variation.variation.tolist() == pytest.approx([0, 10, 60, 0])
    assert normality.p["skewed"] == pytest.approx(stats.shapiro(matrix[:60, 4]).pvalue)
    expected = stats.ttest_ind(matrix[60:, 1], matrix[:60, 1])
    assert student.loc["shifted"].tolist() == pytest.approx([22, 20, *expected, True])
    assert survivors(screening) == ["steady", "shifted"]
    assert np.array_equal(screening.transform(matrix), matrix[:, :2])


def test_the_thresholds_themselves_pass_and_a_truthful_zero_leaves_its_pair_out():
    matrix = [[2, 2, 0], [3, 1, 0], [0, 4, 1], [9, 6, 1]]
    stages = RateScreening().fit(matrix, ["truthful", "deceptive"] * 2, list("aabb")).stages_
    assert stages["frequency"].figures["frequency"].tolist() == [75, 100, 50]
    assert stages["variation"].figures["variation"].tolist() == [50, 50, 0]
    assert stages["variation"].kept.all() and stages["variation"].waived is None


@pytest.mark.parametrize(
    "groups",
    [
        None,
        list(range(120)),
        [row % 6 for row in range(120)],
        [row // 2 for row in range(120)],
        [*range(119), 0],
    ],
    ids=["none", "singletons", "hotels", "twos of one label", "one accidental pair"],
)
def test_without_author_pairs_variation_is_waived(groups):
    screening = RateScreening().fit(*corpus()[:2], groups)
    assert "author pairs" in screening.stages_["variation"].waived
    assert survivors(screening) == ["steady", "shifted", "erratic"]


def test_a_few_unpaired_texts_do_not_undo_the_pairs():
    assert author_pairs(np.array(list("tdtdt")), list("abbac")).tolist() == [[0, 3], [1, 2]]


def test_a_large_sample_is_tested_with_the_papers_power():
    random = np.random.default_rng(0)
    matrix = np.c_[random.gamma(40, size=(8000, 2)), random.exponential(size=8000)]
    labels = np.array(["truthful", "deceptive"] * 4000)
    assert all(stats.shapiro(column).pvalue < 0.05 for column in matrix[::2].T)
    screening = RateScreening().fit(matrix, labels)
    assert screening.get_support().tolist() == [True, True, False]


def test_a_stage_that_would_leave_fewer_than_two_rates_is_waived():
    matrix, labels, groups = corpus()
    screening = RateScreening().fit(matrix[:, 1:], labels, groups)
    assert "fewer than 2" in screening.stages_["normality"].waived
    assert screening.get_feature_names_out(NAMES[1:]).tolist() == ["shifted", "skewed"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [["truthful"], ["a", "b"], ["truthful", "deceptive"] * 4])
def test_tiny_or_constant_data_passes_quietly(labels):
    assert RateScreening().fit(np.zeros((len(labels), 3)), labels).get_support().all()


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
def test_without_a_truthful_class_the_labels_spelling_does_not_matter(names):
    matrix, _, groups = corpus()
    # From the other side, the erratic rate changes by 0.6 / 1.6, which passes.
    screening = RateScreening().fit(matrix, np.repeat(names, 60), groups)
    assert survivors(screening) == ["steady", "shifted", "erratic"]
