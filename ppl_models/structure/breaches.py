"""Each way of breaking conjugacy, in words, with the smallest change that mends it."""

from typing import NamedTuple

from pytensor.graph import Apply
from pytensor.tensor.elemwise import Elemwise

from .factors import Factor, symbols_in
from .operations import PRODUCTS, core
from .pairs import Role, Slot
from .printing import a_kind, formula, listing, names

_NEAREST = {
    **dict.fromkeys(["StudentT", "Cauchy", "Laplace", "Logistic", "SkewNormal", "Gumbel"], "a Normal"),
    **dict.fromkeys(["TruncatedNormal", "RandomWalk", "ZeroSumNormal"], "a plain Normal"),
    "MvStudentT": "an MvNormal",
    "NegativeBinomial": "a Poisson",
    "BetaBinomial": "a Binomial",
    "DirichletMultinomial": "a Multinomial",
}
# These may well be Gaussian, but their graphs are not taken apart.
_UNREAD = ("RandomWalk", "AR", "ZeroSumNormal", "MatrixNormal", "KroneckerNormal", "CAR", "ICAR", "custom")
_CUT = "its normalising constant depends on the unknowns and is no part of any conjugate family"
_SPECIAL = {
    "Censored": "is censored: a censored point contributes a tail probability, not a density",
    "Truncated": f"is truncated: {_CUT}",
    "TruncatedNormal": f"is truncated: {_CUT}",
    "custom": "has a custom distribution, whose density cannot be read",
}


class Breach(NamedTuple):
    """Why a model is not conjugate, and what would mend that."""

    reason: str
    remedy: str


class Use(NamedTuple):
    """One parameter of a factor, and the unknowns in it."""

    factor: Factor
    parameter: str
    slot: Slot
    variables: list[Factor]
    #: Beside an unknown spread: the unknowns in the mean whose own priors have a known one.
    unscaled: tuple[Factor, ...] = ()

    def __str__(self) -> str:
        term = formula(self.factor.params[self.parameter])
        verb = "are" if self.slot.noun.endswith("ies") else "is"
        return f"The {self.slot.noun} of `{self.factor.name}` {verb} `{term}`"


def _sharing(use: Use) -> str:
    if not use.unscaled:
        return ""
    return f" Then make the prior precision of {names(use.unscaled)} a known multiple of that precision."


def _with_priors(nearest: str, parents: list[Factor]) -> str:
    """What else it takes, unless the nearest likelihood meets Gaussian priors alone."""
    others = [each for each in parents if each.kind not in ("Normal", "MvNormal", "Flat")]
    if not others:
        return ""
    if not nearest.endswith("Normal"):
        return f", with its conjugate prior for {names(others)}"
    return (
        f", and fix {names(others)} at known values. Or else keep Normal priors for its mean, with one Gamma "
        "precision that scales both them and the data"
    )


def obstacle(factor: Factor, parents: list[Factor]) -> Breach:
    """A Potential, a constraining transform and the like."""
    involved = f" It involves {names(parents)}." if parents else ""
    remedy = (
        "Remove `{}`."
        if factor.kind == "Potential"
        else "Declare `{}` as a plain distribution, without that."
    )
    return Breach(f"{factor.obstacle}{involved}", remedy.format(factor.name))


def lone_prior(variable: Factor) -> Breach:
    """A variable that nothing depends on."""
    return Breach(
        f"Nothing depends on `{variable.name}`, so it keeps its {variable.kind} distribution, "
        "which is not one of the conjugate families.",
        f"Remove `{variable.name}`, or draw it afterwards as a prediction.",
    )


def no_pair(factor: Factor, parents: list[Factor]) -> Breach:
    """A distribution that has no conjugate prior at all."""
    plain = f"has {a_kind(factor)} distribution, for which no conjugate prior is known here"
    if factor.is_free and factor.kind not in _NEAREST:
        remedy = f"Fix {names(parents)} at known values."
    else:
        nearest = _NEAREST.get(factor.kind, "a plain Normal, Binomial, Poisson or Gamma")
        remedy = f"Make `{factor.name}` {nearest}{_with_priors(nearest, parents)}."
    return Breach(
        f"`{factor.name}` depends on {names(parents)}, and {_SPECIAL.get(factor.kind, plain)}.", remedy
    )


def no_slot(factor: Factor, parameter: str, variables: list[Factor]) -> Breach:
    """A parameter that has no conjugate prior, in a distribution where another has."""
    other = f", or make `{factor.name}` {_NEAREST[factor.kind]}" if factor.kind in _NEAREST else ""
    return Breach(
        f"The parameter `{parameter}` of `{factor.name}` is `{formula(factor.params[parameter])}`, and "
        f"{a_kind(factor)} distribution has no conjugate prior for that parameter.",
        f"Fix {names(variables)} at known values{other}.",
    )


def nonlinear_mean(use: Use, step: Apply) -> Breach:
    """A Gaussian mean that is not affine."""
    inside = [each for each in use.variables if each.value in symbols_in(step.inputs)]
    term = formula(step.outputs[0])
    if isinstance(core(step), PRODUCTS):
        fault, remedy = "multiplies one unknown by another", f"Fix one side of `{term}` at a known value."
    else:
        fault = f"is not {'' if isinstance(step.op, Elemwise) else 'known to be '}linear in {names(inside)}"
        remedy = f"Replace `{term}` by a Normal variable of its own, or by a linear term."
    return Breach(
        f"{use}, and `{term}` {fault}. The posterior is Gaussian only if the mean is linear in "
        f"{names(inside)}, which makes the log density quadratic.",
        remedy,
    )


def wrong_prior(use: Use, misfits: list[Factor]) -> Breach:
    """A prior of another family than the likelihood's."""
    if unread := [each for each in misfits if each.kind in _UNREAD]:
        return Breach(
            f"{use}, and `{unread[0].name}` has {a_kind(unread[0])} prior, which is not read as a conjugate "
            "one.",
            f"Write {names(unread)} with plain distributions, such as Normal steps and their `cumsum` for a "
            "walk.",
        )
    priors = listing([f"`{each.name}` has {a_kind(each)} prior" for each in misfits])
    family = use.slot.roles[0].value
    varies = use.slot.natural not in ("mean", "precision") and any(each.kind == "Normal" for each in misfits)
    loss = " It then cannot follow a continuous input, only differ by group." * varies
    return Breach(
        f"{use}, and {priors}. As a function of the {use.slot.natural}, the density of `{use.factor.name}` "
        f"has the shape of a {family}, and only a {family} prior keeps that shape when the two are "
        "multiplied.",
        f"In place of the prior on {names(misfits)}, use {use.slot.remedy}.{_sharing(use)}{loss}",
    )


def wrong_form(use: Use) -> Breach:
    """The right priors, combined or shifted on their way to the parameter."""
    is_rate = Role.GAMMA in use.slot.roles
    rule = "a known multiple of one unknown" if is_rate else "one unknown, unchanged"
    return Breach(
        f"{use}. The update keeps its family only if the {use.slot.natural} is {rule}, and here "
        f"{names(use.variables)} cannot be factored out in that way.",
        f"For `{use.factor.name}`, use {use.slot.remedy}.{_sharing(use)}",
    )


def wrong_power(use: Use, variable: Factor, link: float) -> Breach:
    """A Gamma or inverse-Gamma prior on the wrong power of the scale."""
    natural = use.slot.natural
    known = (
        {1.0: "precision", -1.0: "variance", -2.0: "sd"}
        if natural == "precision"
        else {1.0: natural, -1.0: f"reciprocal of the {natural}"}
    )
    what = f"the {known[link]}" if link in known else f"the {natural} to the power {1 / link:.4g}"
    return Breach(
        f"{use}, so the {variable.kind} prior of `{variable.name}` is on {what}, which is not conjugate. "
        f"The density of `{use.factor.name}` has the shape of a Gamma in the {natural}, so a Gamma prior is "
        f"conjugate on the {natural}, and an InverseGamma prior on its reciprocal.",
        f"In place of the prior on `{variable.name}`, use {use.slot.remedy}.{_sharing(use)}",
    )


def hidden_layer(use: Use) -> Breach:
    """A hyperprior over a variable that is not Gaussian."""
    return Breach(
        f"{use}, and `{use.factor.name}` is itself unknown. Each level is conjugate to the next, but once "
        f"`{use.factor.name}` is integrated out, the posterior of {names(use.variables)} is no longer a "
        "Gamma.",
        f"Fix {names(use.variables)} at known values.",
    )


def mixed_scales(variable: Factor, scalers: dict[Factor, list[Factor]]) -> Breach:
    """A Gaussian variable whose prior and likelihoods do not share one unknown scale."""
    spreads = [
        f"the spread of `{factor.name}` " + (f"depends on {names(unknown)}" if unknown else "is known")
        for factor, unknown in scalers.items()
    ]
    unknown = list(dict.fromkeys(each for found in scalers.values() for each in found))
    remedy = f"Fix {names(unknown)} at known values."
    if scalers.get(variable) == [] and len(unknown) == 1 and all(list(scalers.values())[1:]):
        remedy = (
            f"Make the prior precision of `{variable.name}` a known multiple of the precision that "
            f"{names(unknown)} gives the data, as in `tau=kappa * tau`, or make its prior Flat."
        )
    return Breach(
        f"`{variable.name}` meets more than one scale: {listing(spreads)}. The posterior stays in its family "
        "only if one unknown precision scales all of them, so that it factors out.",
        remedy,
    )


def wishart_mean(variable: Factor, precision: Factor) -> Breach:
    """A mean beside a Wishart precision that is more than one shared vector."""
    return Breach(
        f"`{variable.name}` is scaled by the Wishart precision `{precision.name}`, but it is not one mean "
        "vector with a known prior mean that all observations share, as the Normal-Wishart family needs.",
        f"Use `{variable.name}` itself as the mean of every row, or fix `{precision.name}` at a known "
        "matrix.",
    )
