"""Assertions that any exact reference must meet."""

import numpy as np
from scipy import stats


def all_scores(reference, draws, seed=1):
    scores = reference.standardize(seed, **draws)
    return np.column_stack([value.reshape(len(value), -1) for value in scores.values()])


def assert_independent_normals(scores):
    """Every mean is tested at five standard errors, and every distribution at a like level."""
    count = len(scores)
    terms = np.column_stack([scores, (scores**2 - 1) / np.sqrt(2)])
    assert np.abs(terms.mean(axis=0)).max() < 5 / np.sqrt(count)
    for first in range(terms.shape[1]):
        products = terms[:, first, None] * terms[:, first + 1 :]
        assert np.all(np.abs(products.mean(axis=0)) < 5 * products.std(axis=0) / np.sqrt(count))
    assert min(stats.kstest(column, "norm").pvalue for column in scores.T) > 1e-6
