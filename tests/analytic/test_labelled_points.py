"""Points and rows that carry names are matched by name, whatever their order."""

import numpy as np
import pandas as pd
import pytest

import analytic as an

NAMES, TURNED = ["a", "b", "c"], ["c", "a", "b"]
ROWS = pd.DataFrame([[3, 0, 1], [1, 4, 2], [0, 2, 7], [2, 2, 5]], columns=NAMES)
COV = np.array([[2, 0.5, 0.1], [0.5, 3, -0.4], [0.1, -0.4, 1.5]])
REGRESSION = {"X": ROWS, "y": [1, 2, 4, 3]}
BELIEFS = [
    an.LinearRegression(precision=2, noise_precision=3).update(**REGRESSION),
    an.NormalGammaRegression(precision=2, shape=2.5, rate=3).update(**REGRESSION),
    an.MvGaussianMean(mean=[1, 2, 3], cov=COV, noise_cov=2 * COV).update(y=ROWS),
    an.WishartPrecision(df=4.5, scale=COV, known_mean=[1, 2, 3]).update(y=ROWS),
    an.NormalWishart(mean=[1, 2, 3], kappa=0.5, df=4.5, scale=COV).update(y=ROWS),
    an.DirichletMultinomial(alpha=[2, 3, 4]).update(y=ROWS),
]


def turned(value):
    if np.ndim(value) == 2:
        return pd.DataFrame(value, NAMES, NAMES).loc[TURNED, TURNED]
    return pd.Series(value, NAMES)[TURNED] if np.ndim(value) else value


def density(distribution, y):
    return (distribution.logpmf if hasattr(distribution, "logpmf") else distribution.logpdf)(y)


@pytest.mark.parametrize("belief", BELIEFS, ids=lambda belief: type(belief).__name__)
def test_the_order_of_names_makes_no_difference(belief):
    point = {name: draws[0] for name, draws in belief.sample(1, rng=0).items()}
    labelled = {name: turned(value) for name, value in point.items()}
    assert belief.logpdf(**labelled) == pytest.approx(belief.logpdf(**point))
    for name, scores in belief.standardize(**labelled).items():
        assert scores == pytest.approx(belief.standardize(**point)[name])
    if "w" in point:
        assert belief.plug_in(labelled, X=ROWS[::-1]).mean() == pytest.approx(
            ROWS[::-1].to_numpy() @ point["w"]
        )
        return
    inputs = {"trials": ROWS.sum(axis=1)} if "theta" in point else {}
    pairs = [
        (belief.predictive(**inputs),) * 2,
        (belief.plug_in(labelled, **inputs), belief.plug_in(point, **inputs)),
    ]
    for by_name, by_position in pairs:
        assert density(by_name, ROWS[TURNED]) == pytest.approx(density(by_position, ROWS.to_numpy()))


def test_a_point_with_other_names_is_refused():
    with pytest.raises(ValueError, match="unknown 'd'"):
        BELIEFS[0].logpdf(w=pd.Series([1, 2, 3], ["a", "b", "d"]))
