import numpy as np
import pytest
from scipy import sparse, stats

from deceptbench.scoring.key import AnswerKey
from deceptbench.studies.association import associate


def test_errors_are_those_of_a_regression_with_the_cluster_sandwich():
    random = np.random.default_rng(0)
    gold, units = random.integers(3, size=120), np.arange(120) // 10
    matrix = random.poisson(1 + (gold == 1)[:, None] + (units % 2)[:, None], (120, 4))
    found = associate(sparse.csr_array(matrix), AnswerKey("d", "s", (*"abc",), gold, units), "b")

    design = np.column_stack([np.ones(120), gold == 1])
    bread = np.linalg.inv(design.T @ design)
    for column, values in enumerate(matrix.T):
        slopes = bread @ design.T @ values
        scores = (design * (values - design @ slopes)[:, None]).reshape(12, 10, 2).sum(axis=1)
        error = np.sqrt((bread @ scores.T @ scores @ bread)[1, 1] * 12 / 11)
        expected = np.array(stats.t.interval(0.95, 11, slopes[1], error)) / values.std()
        assert found.interval(column) == pytest.approx(expected)
        assert found.p[column] == pytest.approx(2 * stats.t.sf(abs(slopes[1]) / error, 11))


def test_a_constant_column_has_no_effect():
    key = AnswerKey("d", "s", ("a", "b"), np.arange(30) % 2)
    found = associate(np.tile([0.0, 0.1, 1234.567], (30, 1)), key, "a")
    assert found.effect.tolist() == [0, 0, 0]
    assert found.p.tolist() == [1, 1, 1]
