"""Data that break the textbook formulas, against 80-digit arithmetic."""

import numpy as np
import pytest
from gaussian_oracles import MATRIX, MEAN, X, Y, exact_fit
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.datasets import longley

import analytic as an

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=40)
TIMES = 1.7e9 + np.sort(RNG.uniform(0, 100, 40))
QUINTIC = np.vander(np.arange(40.0), 6, increasing=True)
LONGLEY = longley.load_pandas()
# Each has the relative error allowed in its weights, which grows with the condition number.
HARD = {
    "degree ten": (np.vander(np.linspace(-9, -3, 40), 11, increasing=True), NOISE, 1e-6),
    "large residuals": (QUINTIC, QUINTIC.sum(axis=1) + 1e6 * NOISE, 1e-10),
    "longley": (np.column_stack([np.ones(16), LONGLEY.exog]), LONGLEY.endog.to_numpy(), 1e-11),
    "timestamps": (np.column_stack([np.ones(40), TIMES]), 0.3 * (TIMES - 1.7e9) + NOISE, 1e-8),
    "offset": (np.column_stack([TIMES - 1.7e9, np.ones(40)]), 1e9 + NOISE, 1e-12),
    "tiny and huge": (X * [1e-120, 1, 1e120], Y, 1e-13),
}


@pytest.mark.parametrize(("design", "y", "error"), HARD.values(), ids=HARD)
def test_least_squares(design, y, error):
    scale = 2.0 ** np.round(np.log2(np.abs(design).max(axis=0)))
    mean, sd, squares, _ = exact_fit(design / scale, y)
    flat = an.NormalGammaRegression.flat()
    halves = flat.summarize(X=design[::2], y=y[::2]) + flat.summarize(X=design[1::2], y=y[1::2])
    for posterior in (flat.update(X=design, y=y), flat.absorb(halves)):
        assert_allclose(posterior.mean, mean / scale, rtol=error)
        assert_allclose(2 * posterior.rate, squares, rtol=error)
    unit_noise = an.LinearRegression(precision=0, noise_precision=1).update(X=design, y=y)
    assert_allclose(unit_noise.marginal("w").std(), sd / scale, rtol=max(error, 1e-7))


def test_an_ill_conditioned_fit_one_row_at_a_time():
    design, y, error = HARD["degree ten"]
    belief = an.LinearRegression(precision=0, noise_precision=1)
    for row in np.random.default_rng(0).permutation(len(y)):
        belief = belief.update(X=design[row], y=y[row])
    assert_allclose(belief.mean, exact_fit(design, y)[0], rtol=error)


@pytest.mark.parametrize(("mean", "precision"), [([0, 1e9], 0.3), (0, [0.3, 1e-18]), ([2, 1e9], [1e30, 0.3])])
def test_evidence_near_1e9(mean, precision):
    design, y, _ = HARD["offset"]
    _, _, squares, half_log_det = exact_fit(design, y, precision, mean)
    expected = np.log(np.full(2, precision)).sum() / 2 - half_log_det - (40 * np.log(2 * np.pi) + squares) / 2
    prior = an.LinearRegression(mean=mean, precision=precision, noise_precision=1)
    assert_allclose(prior.log_evidence(X=design, y=y), expected, rtol=1e-11)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-4096, 4096), min_size=2, max_size=8), st.sampled_from([1e9, -1e12]))
def test_an_offset_changes_nothing_however_the_rows_arrive(steps, offset):
    y = np.array(steps) / 1024
    near, far = (an.NormalGamma(mean=shift + 2, kappa=0.4, shape=2.5, rate=0.6) for shift in (0, offset))
    belief, evidence = far, 0
    for value in y + offset:
        belief, evidence = belief.update(y=value), evidence + belief.log_evidence(y=value)
    merged = far.absorb(sum(far.summarize(y=value) for value in y + offset))
    assert_allclose(
        [belief.rate, merged.rate, far.update(y=y + offset).rate], near.update(y=y).rate, rtol=1e-12
    )
    assert_allclose(evidence, near.log_evidence(y=y), rtol=1e-12)


def test_vector_evidence_near_1e9():
    rows = np.round(X * 8) / 8
    near, far = (an.MvGaussianMean(mean=MEAN + shift, cov=MATRIX, noise_cov=MATRIX / 3) for shift in (0, 1e9))
    assert_allclose(far.log_evidence(y=rows + 1e9), near.log_evidence(y=rows), rtol=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, bool])
@pytest.mark.parametrize("count", [20, 5000])
def test_small_types_are_widened_before_any_arithmetic(dtype, count):
    data = np.random.default_rng(1).integers(0, 3, size=(count, 4)) * 60.1
    narrow, flat = data.astype(dtype), an.NormalGammaRegression.flat()
    mean, (squares,), *_ = np.linalg.lstsq(narrow[:, 1:].astype(float), narrow[:, 0].astype(float))
    posterior = flat.update(X=narrow[:, 1:], y=narrow[:, 0])
    assert_allclose([*posterior.mean, 2 * posterior.rate], [*mean, squares], rtol=1e-11)
