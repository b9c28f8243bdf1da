"""Slow, obvious answers for the Gaussian families: dense conditioning, and 80-digit arithmetic."""

import mpmath
import numpy as np
from scipy import stats

X = np.array(
    [[1.0, 0.3, -1.2], [1.0, 1.1, 0.4], [1.0, -0.7, 2.0], [1.0, 2.4, 0.9], [1.0, -1.5, -0.6], [1, 0.2, 3]]
)
Y = np.array([0.4, 2.9, -1.3, 4.8, -0.2, 1.7])
NEW_X = np.array(
    [[1.0, 0.5, 0.5], [1.0, 4.0, -3.0], [1.0, -2.0, 1.0], [1.0, 0.1, 6.0], [1.0, 3.0, 3.0], [2, 0, 1]]
)
MEAN = np.array([0.5, -1.5, 2.0])
MATRIX = np.array([[2.0, 0.6, -0.4], [0.6, 3.0, 0.9], [-0.4, 0.9, 1.5]])


def condition(mean, cov, design, noise_cov, y):
    """Posterior mean and covariance from the joint Gaussian of (w, y), and the marginal of y."""
    joint = design @ cov @ design.T + noise_cov
    gain = np.linalg.solve(joint, design @ cov).T
    marginal = stats.multivariate_normal(design @ mean, joint)
    return mean + gain @ (y - design @ mean), cov - gain @ design @ cov, marginal


def exact_fit(design, y, precision=0.0, mean=0.0):
    """With unit noise: the mean, the sds, the penalised sum of squares, and ½ log det of the precision."""
    with mpmath.workdps(80):
        size = design.shape[1]
        rows, prior = mpmath.matrix(design.tolist()), mpmath.diag(np.full(size, precision).tolist())
        centre = mpmath.matrix(np.full(size, mean).tolist())
        residual = mpmath.matrix(y.tolist()) - rows * centre
        posterior = rows.T * rows + prior
        cov = posterior**-1
        step = cov * (rows.T * residual)
        squares = (residual.T * (residual - rows * step))[0]
        sd = [float(mpmath.sqrt(cov[j, j])) for j in range(size)]
        half_log_det = float(mpmath.log(mpmath.det(posterior)) / 2)
        return np.array([float(w) for w in centre + step]), np.array(sd), float(squares), half_log_det


def assert_standard_normal(scores):
    """Means, products and products of squares are within 5 standard errors of independent normals'."""
    count, size = scores.shape
    assert min(stats.kstest(column, "norm").pvalue for column in scores.T) > 1e-5
    for values in (scores, stats.norm.ppf(stats.chi2.cdf(scores**2, 1))):
        errors = (values.T @ values / count - np.eye(size)) / np.sqrt((1 + np.eye(size)) / count)
        assert np.abs(errors).max() < 5
