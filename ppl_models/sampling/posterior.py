"""`sample`: choose a route, run it, and check the result."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.gradient import NullTypeGradError

from .density import as_written, initial_values
from .diagnostics import SamplingWarning, complaint
from .fallback import sample_with_pymc
from .nuts import Settings, run_nuts
from .predictive import known_names
from .rewriting import AS_WRITTEN, Route, rewritten
from .trace import data_tree


def sample(
    model: pm.Model,
    draws: int = 1000,
    tune: int | None = None,
    chains: int = 4,
    target_accept: float | None = None,
    seed: int | np.random.Generator | None = None,
    rewrite: bool = True,
    var_names: Sequence[str] | None = None,
    progressbar: bool | None = None,
) -> xr.DataTree:
    """Draw from a model's posterior by MCMC.

    A continuous model goes to nutpie's NUTS, compiled once for its structure. Any other goes to PyMC's
    usual samplers.

    Parameters
    ----------
    model : pymc.Model
    draws : int
        Draws kept from each chain.
    tune : int, optional
        Warm-up draws in each chain. By default, the sampler's own number.
    chains : int
    target_accept : float, optional
        Between 0 and 1. A higher value takes smaller steps, which can remove divergences.
    seed : int or numpy.random.Generator, optional
        The same seed repeats a run.
    rewrite : bool
        Whether to compress Gaussian likelihoods, and to centre and whiten regression weights. The posterior
        is the same, which is verified against the model's own log density. False samples it as written.
    var_names : sequence of str, optional
        The variables to return. By default, the free variables and all Deterministics.
    progressbar : bool, optional
        By default, a run that lasts shows one in a terminal or a notebook.

    Returns
    -------
    xarray.DataTree
        As from ``pm.sample``. ``posterior.attrs["route"]`` says in words how the draws were made.

    Warns
    -----
    SamplingWarning
        If R-hat is above 1.01, an effective sample size is below 400, or a transition diverged.

    Examples
    --------
    >>> sample(model, seed=1)["posterior"].attrs["route"]  # doctest: +SKIP
    'NUTS on the model as written'
    """
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a pymc.Model, but is a {type(model).__name__}")
    settings = _checked(Settings(draws, tune, chains, target_accept, progressbar))
    free = [variable.name for variable in model.free_RVs]
    wanted = _wanted(model, var_names)
    names = list(dict.fromkeys(free + wanted))
    rng = _generator(seed)
    try:
        start = initial_values(model, rng)
        route = rewritten(model, start) if rewrite else Route(as_written(model, start), AS_WRITTEN)
    except (NotImplementedError, NullTypeGradError) as reason:
        tree, words = sample_with_pymc(model, names, settings, rng), f"PyMC's usual samplers, since {reason}"
    else:
        run = run_nuts(
            route.density, settings._replace(target_accept=target_accept or route.target_accept), rng
        )
        tree, words = data_tree(model, route.density.constrain(run.vectors, names), run), route.words
    posterior = tree["posterior"].to_dataset().assign_attrs(route=words)
    message = complaint(
        posterior[free],
        tree["sample_stats"].to_dataset(),
        as_written=not rewrite and words == AS_WRITTEN,
    )
    if message:
        warnings.warn(message, SamplingWarning, stacklevel=2)
    tree["posterior"].dataset = posterior[wanted]
    return tree


def _wanted(model: pm.Model, var_names: Sequence[str] | None) -> list[str]:
    available = [variable.name for variable in model.free_RVs + model.deterministics]
    if var_names is None:
        return available
    names = known_names(model, var_names, "var_names")
    if not names or not set(names) <= set(available):
        raise ValueError(f"var_names must name some of {available}, but is {names}")
    return names


def _checked(settings: Settings) -> Settings:
    counts = {}
    for name, least in (("draws", 1), ("chains", 1), ("tune", 0)):
        value = getattr(settings, name)
        if name == "tune" and value is None:
            continue
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, but is {value!r}")
        counts[name] = int(value)
    target = settings.target_accept
    if target is not None and not (isinstance(target, Real) and 0 < target < 1):
        raise ValueError(f"target_accept must lie between 0 and 1, but is {target!r}")
    return settings._replace(**counts)  # type: ignore[arg-type]


def _generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(
            f"seed must be a whole number of at least 0 or a Generator, but is {seed!r}"
        ) from None
