"""One case for each extension, on real data, and small enough to have an exact answer."""

import pandas as pd

from ppl_models.datasets import load

from .case import ExtensionCase, SubsetCase


def _standardized(table: pd.DataFrame) -> pd.DataFrame:
    return (table - table.mean()) / table.std()


def _line(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return _standardized(table[[column]]).assign(intercept=1.0)[["intercept", column]]


_plant, _cars, _trees, _iris = map(load, ["stack_loss", "cars", "trees", "iris"])
_launches, _light, _years = map(load, ["o_rings", "michelson", "discoveries"])
_loss = {"X": _line(_plant, "air_flow"), "y": _plant["loss"]}
_stops = {"X": _line(_cars, "speed"), "y": _cars["distance"]}
_scaled = _standardized(_plant)
_one_matters = {"X": _scaled[["water_temperature", "acid"]], "y": _scaled["loss"]}
_few_flowers = _iris.iloc[::5]

EXTENSION_CASES = (
    ExtensionCase(
        name="student-t-noise",
        description="Stack loss, with heavy tails for its outliers",
        declaration="student_t_regression",
        prior={"nu": 4, "weight_sd": 20, "noise_scale": 5},
        data=_loss,
    ),
    ExtensionCase(
        name="laplace-noise",
        description="Stack loss, by least absolute deviations",
        declaration="laplace_noise_regression",
        prior={"weight_sd": 20, "noise_scale": 5},
        data=_loss,
    ),
    ExtensionCase(
        name="input-dependent-noise",
        description="Stopping distances, which scatter more at speed",
        declaration="heteroscedastic_regression",
        prior={"weight_sd": 50, "noise_weight_sd": 3},
        data=_stops,
    ),
    ExtensionCase(
        name="logistic",
        description="O-ring damage against launch temperature",
        declaration="logistic_regression",
        prior={"weight_sd": 2.5},
        data={"X": _line(_launches, "temperature"), "y": _launches["incidents"] > 0},
    ),
    ExtensionCase(
        name="softmax",
        description="Three species of iris from sepal length",
        declaration="softmax_regression",
        prior={"classes": 3, "weight_sd": 2.5},
        data={
            "X": _standardized(_few_flowers[["sepal_length"]]),
            "y": pd.factorize(_few_flowers["species"])[0],
        },
    ),
    ExtensionCase(
        name="poisson",
        description="Great discoveries a year, with a trend",
        declaration="poisson_regression",
        prior={"weight_sd": 2},
        data={"X": _line(_years, "year"), "y": _years["count"]},
    ),
    ExtensionCase(
        name="gamma-regression",
        description="Timber volume on a tree's diameter",
        declaration="gamma_regression",
        prior={"known_shape": 50, "weight_sd": 3},
        data={"X": _line(_trees, "diameter"), "y": _trees["volume"]},
    ),
    ExtensionCase(
        name="lasso",
        description="Stack loss on two inputs, with a Laplace prior",
        declaration="lasso_regression",
        prior={"weight_scale": 0.3, "noise_sd": 0.5},
        data=_one_matters,
    ),
    ExtensionCase(
        name="horseshoe",
        description="The same two inputs, with a regularised horseshoe",
        declaration="horseshoe_regression",
        prior={"global_scale": 0.3, "slab_sd": 0.8, "noise_sd": 0.8},
        data=_one_matters,
        settings={"target_accept": 0.99},
    ),
    SubsetCase(
        name="spike-and-slab",
        description="Which of three inputs explain stack loss",
        declaration="spike_and_slab_regression",
        prior={"inclusion": 0.4, "slab_sd": 0.5, "noise_sd": 0.8},
        data={"X": _scaled.drop(columns="loss"), "y": _scaled["loss"]},
        settings={"draws": 3000},
    ),
    ExtensionCase(
        name="feature-precisions",
        description="The two inputs, with a precision for each",
        declaration="feature_precision_regression",
        prior={"shape": 2.5, "rate": 0.5, "noise_sd": 0.5},
        data=_one_matters,
    ),
    ExtensionCase(
        name="hyperpriors",
        description="Stopping distance, with priors on λ and β",
        declaration="hyperprior_regression",
        prior={"shape": 2.5, "rate": 1500, "noise_shape": 2.5, "noise_rate": 400},
        data=_stops,
    ),
    ExtensionCase(
        name="independent-priors",
        description="Newcomb's light times, with separate priors on μ and τ",
        declaration="independent_mean_and_precision",
        prior={"mean": 30, "sd": 4, "shape": 2.5, "rate": 60},
        data={"y": load("newcomb")["time"]},
    ),
    ExtensionCase(
        name="gamma-on-variance",
        description="Michelson's first twenty runs, with a Gamma on σ²",
        declaration="gamma_on_variance",
        prior={"known_mean": 299_850, "shape": 2.5, "rate": 3e-4},
        data={"y": _light["speed"][:20]},
    ),
    ExtensionCase(
        name="hierarchical-means",
        description="Michelson's five experiments, partly pooled",
        declaration="hierarchical_means",
        prior={"mean": 299_800, "sd": 100, "spread_scale": 30, "noise_sd": 75},
        data={"group": _light["experiment"], "y": _light["speed"]},
        settings={"draws": 2000, "target_accept": 0.99},
    ),
)
