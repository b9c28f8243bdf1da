"""One case for each conjugate family, on real data."""

import analytic as an
from ppl_models.datasets import load

from .case import ConjugateCase

_light = load("michelson")["speed"]
_cars = load("cars")
_stops = {"X": _cars.assign(intercept=1.0)[["intercept", "speed"]], "y": _cars["distance"]}
_plant = load("stack_loss")
_setosa = load("iris").query("species == 'setosa'")[["sepal_length", "sepal_width"]]
_crash = load("motorcycle").iloc[5::14]
_births = load("christenings")
_ships = load("ships")

CONJUGATE_CASES = (
    ConjugateCase(
        name="gaussian-mean",
        description="Michelson's speed of light, with known noise",
        prior=an.GaussianMean(mean=299_800, sd=50, noise_sd=80),
        data={"y": _light},
    ),
    ConjugateCase(
        name="linear-regression",
        description="Cars' stopping distance on speed, with known noise",
        prior=an.LinearRegression(mean=[-5, 3], precision=[1 / 20**2, 1 / 2**2], noise_precision=1 / 15**2),
        data=_stops,
        settings={"draws": 2000},
    ),
    ConjugateCase(
        name="gaussian-precision",
        description="The precision of Michelson's first twenty runs",
        prior=an.GaussianPrecision(shape=2.5, rate=15_000, known_mean=299_850),
        data={"y": _light[:20]},
    ),
    ConjugateCase(
        name="normal-gamma",
        description="Waits after Old Faithful's long eruptions",
        prior=an.NormalGamma(mean=70, kappa=0.5, shape=2.5, rate=120),
        data={"y": load("old_faithful").query("duration > 3")["waiting"][:30]},
    ),
    ConjugateCase(
        name="vector-mean",
        description="The mean sepal of Iris setosa, with known covariance",
        prior=an.MvGaussianMean(
            mean=[5.5, 3], cov=[[0.5, 0.1], [0.1, 0.25]], noise_cov=[[0.12, 0.1], [0.1, 0.14]]
        ),
        data={"y": _setosa},
    ),
    ConjugateCase(
        name="wishart",
        description="The precision matrix of those sepals, with a known mean",
        prior=an.WishartPrecision(df=4.5, scale=[[3, -0.8], [-0.8, 2]], known_mean=[5, 3.4]),
        data={"y": _setosa},
    ),
    ConjugateCase(
        name="normal-wishart",
        description="The mean and the precision matrix of those sepals",
        prior=an.NormalWishart(mean=[5.5, 3], kappa=0.5, df=4.5, scale=[[3, -0.8], [-0.8, 2]]),
        data={"y": _setosa},
    ),
    ConjugateCase(
        name="unknown-noise-regression",
        description="Stopping distance on speed, with unknown noise",
        prior=an.NormalGammaRegression(mean=[-5, 3], precision=[0.5, 50], shape=2.5, rate=400),
        data=_stops,
        settings={"draws": 2000},
    ),
    ConjugateCase(
        name="reference-regression",
        description="Stack loss under the reference prior, as in least squares",
        prior=an.NormalGammaRegression.flat(),
        data={"X": _plant.assign(intercept=1.0)[["intercept", "air_flow"]], "y": _plant["loss"]},
        settings={"draws": 3000},
    ),
    ConjugateCase(
        name="gaussian-process",
        description="Head acceleration at ten moments of a motorcycle crash",
        prior=an.GaussianProcess(
            kernel=an.kernels.Matern(length=4, variance=2000, nu=1.5), noise_precision=1 / 22**2
        ),
        data={"X": _crash[["time"]], "y": _crash["acceleration"]},
    ),
    ConjugateCase(
        name="beta-binomial",
        description="The share of boys in Arbuthnot's London christenings",
        prior=an.BetaBinomial(alpha=20, beta=18),
        data={"y": _births["boys"], "trials": _births[["boys", "girls"]].sum(axis=1)},
    ),
    ConjugateCase(
        name="dirichlet-multinomial",
        description="Eye colour among students",
        prior=an.DirichletMultinomial(alpha=[4, 3, 1.5, 2]),
        data={"y": load("eye_colour").set_index("hair")},
    ),
    ConjugateCase(
        name="gamma-poisson",
        description="Damage to ships for each month of service",
        prior=an.GammaPoisson(shape=2.5, rate=800),
        data={"y": _ships["incidents"], "exposure": _ships["months"]},
    ),
    ConjugateCase(
        name="gamma-gamma",
        description="Hours between an aircraft's air-conditioning failures",
        prior=an.GammaGamma(shape=2.5, rate=150, known_shape=0.7),
        data={"y": load("air_conditioning")["hours"]},
    ),
)
