"""Tails and quantiles: SciPy's where SciPy is right, and mpmath's where it is not."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from analytic import distributions
from analytic.tails import hypergeometric_tails

PAIRS = [
    (distributions.gamma(3.5, scale=2), stats.gamma(3.5, scale=2)),
    (distributions.inverse_root_gamma(3.5), stats.gengamma(3.5, -2)),
    (distributions.inverse_root_gamma(60), stats.gengamma(60, -2)),
    (distributions.inverse_gamma(3.5, scale=2), stats.invgamma(3.5, scale=2)),
    (distributions.generalized_gamma(3.5, -0.7), stats.gengamma(3.5, -0.7)),
    (distributions.beta(0.3, 4), stats.beta(0.3, 4)),
    (distributions.beta(6e5, 9e5), stats.beta(6e5, 9e5)),
    (distributions.beta_prime(2.5, 4), stats.betaprime(2.5, 4)),
    (distributions.poisson(4.5), stats.poisson(4.5)),
    (distributions.binomial(20, 0.3), stats.binom(20, 0.3)),
    (distributions.negative_binomial(3, 15), stats.nbinom(3, 1 / 6)),
    (distributions.beta_binomial(20, 0.3, 2), stats.betabinom(20, 0.3, 2)),
    (distributions.beta_binomial(3000, 7.3, 2), stats.betabinom(3000, 7.3, 2)),
]


@pytest.mark.parametrize(("ours", "scipys"), PAIRS, ids=[pair[1].dist.name for pair in PAIRS])
def test_agreement_with_scipy_at_ordinary_sizes(ours, scipys):
    ours = pickle.loads(pickle.dumps(ours))
    levels = [1e-6, 0.05, 0.5, 0.9]
    x = scipys.ppf(levels)
    assert ours.ppf(levels) == pytest.approx(x, rel=1e-10, abs=0)
    assert ours.isf(0.2) == pytest.approx(scipys.isf(0.2), rel=1e-10)
    for method in ("cdf", "sf", "pdf" if hasattr(scipys, "pdf") else "pmf"):
        assert getattr(ours, method)(x) == pytest.approx(getattr(scipys, method)(x), rel=1e-8, abs=0)
    assert ours.stats() == pytest.approx(scipys.stats())


def test_a_power_of_a_gamma_has_no_moments_past_its_tail():
    assert distributions.generalized_gamma([1.5, 3.5], -0.5).mean() == pytest.approx([np.inf, 1 / 3.75])
    assert np.all(distributions.generalized_gamma([1.5, 3.5], -0.5).var() == np.inf)


@pytest.mark.parametrize("z", [-8, -5, -1e-7, 1, 6])
@pytest.mark.parametrize("size", [1e6, 1e10, 1e15])
def test_tails_and_quantiles_at_huge_shapes(size, z):
    with mp.workdps(35):
        a = mp.mpf(size)
        gamma_constant, beta_constant = mp.loggamma(a), mp.log(mp.beta(a, 2 * a))
        for ours, log_density in [
            (distributions.gamma(size), lambda x: (a - 1) * mp.log(x) - x - gamma_constant),
            (
                distributions.beta(size, 2 * size),
                lambda x: (a - 1) * mp.log(x) + (2 * a - 1) * mp.log1p(-x) - beta_constant,
            ),
        ]:
            x, sd = ours.mean() + z * ours.std(), ours.std()
            ends = sorted([x, x + np.sign(z) * 10 * sd])
            tail = float(mp.quad(lambda t, f=log_density: mp.exp(f(t)), ends, method="gauss-legendre"))
            assert (ours.cdf if z < 0 else ours.sf)(x) == pytest.approx(tail, rel=1e-7, abs=0)
            assert abs((ours.ppf if z < 0 else ours.isf)(tail) - x) < 1e-7 * sd
            assert ours.logpdf(x) == pytest.approx(float(log_density(mp.mpf(x))), abs=1e-7)


@pytest.mark.parametrize(("a", "b"), [(0.01, 0.01), (0.001, 5), (2, 3), (1e5, 0.2), (1e15, 2e15), (900, 700)])
def test_a_long_beta_binomial_cdf_is_the_sum_of_its_probabilities(a, b):
    counts = distributions.beta_binomial(2500, a, b)
    mass, k = counts.pmf(np.arange(2501)), np.arange(0, 2500, 49)
    assert counts.cdf(k) == pytest.approx(mass.cumsum()[k], rel=1e-8, abs=1e-100)
    assert counts.sf(k) == pytest.approx(mass[::-1].cumsum()[::-1][k + 1], rel=1e-8, abs=1e-100)


def test_quantiles_of_degenerate_counts_and_at_steps():
    assert distributions.beta_binomial([0, 3], 1, 1).ppf(0.5).tolist() == [0, 1]
    assert distributions.negative_binomial(2, 0).interval(0.9) == (0, 0)


@pytest.mark.parametrize(
    ("row", "column", "total"), [(9, 14, 30), (900, 700, 3000), (10**4, 2 * 10**4, 10**5)]
)
def test_hypergeometric_scores(row, column, total):
    witness = stats.hypergeom(total, column, row)
    a = np.clip(np.round(witness.mean() + witness.std() * np.array([-7, -2, 0, 1, 7])), 0, row)
    below, above = hypergeometric_tails(a, row - a, column - a, total - row - column + a, np.array(0.3))
    step = np.exp(witness.logpmf(a))
    expected = np.minimum(np.exp(witness.logsf(a)) + 0.7 * step, witness.cdf(a - 1) + 0.3 * step)
    assert special.ndtri(np.minimum(below, above)) == pytest.approx(special.ndtri(expected), abs=2e-6)
    assert below + above == pytest.approx(1)


def test_scipys_generic_sums_work_on_the_negative_binomial():
    assert distributions.negative_binomial(3, 15).entropy() == pytest.approx(stats.nbinom(3, 1 / 6).entropy())
