"""The samplers that ``compare`` can judge. All but the default are PyMC's own, on the untouched model."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ppl_models.extras import require

if TYPE_CHECKING:
    import pymc as pm

type Sampler = str | Callable[["pm.Model"], Any]

SAMPLERS = ("default", "pymc", "nutpie", "numpyro", "metropolis", "slice", "advi")
ADVI_STEPS = 40_000


def run_sampler(sampler: Sampler, model: "pm.Model", seed: int, rewrite: bool, **options: Any) -> Any:
    """Draws from ``model``, as the sampler returns them."""
    if callable(sampler):
        return sampler(model)
    if sampler not in SAMPLERS:
        raise ValueError(
            f"unknown sampler {sampler!r}; choose from {', '.join(SAMPLERS)}, or pass a callable"
        )
    if sampler == "default":
        from ppl_models.sampling import SamplingWarning, sample

        # The report gives the same diagnostics, with a verdict.
        with warnings.catch_warnings(action="ignore", category=SamplingWarning):
            return sample(model, seed=seed, rewrite=rewrite, **options)
    if rewrite:
        raise ValueError(f"rewrite=True needs the default sampler, not {sampler!r}")
    return (_advi if sampler == "advi" else _mcmc)(sampler, model, seed, **options)


def _mcmc(
    name: str,
    model: "pm.Model",
    seed: int,
    chains: int = 4,
    target_accept: float | None = None,
    progressbar: bool = False,
    **options: Any,
) -> Any:
    import pymc as pm

    if name == "numpyro":
        require("numpyro", "numpyro")
    with model:
        if name in ("metropolis", "slice"):
            options["step"] = pm.Metropolis() if name == "metropolis" else pm.Slice()
        else:
            options["nuts_sampler"] = name
            options |= {} if target_accept is None else {"target_accept": target_accept}
        return pm.sample(
            chains=chains,
            random_seed=seed,
            progressbar=progressbar,
            quiet=not progressbar,
            compute_convergence_checks=False,
            **options,
        )


def _advi(name: str, model: "pm.Model", seed: int, draws: int = 1000, chains: int = 4, **_: Any) -> Any:
    """Mean-field ADVI. Its draws are independent, and are dealt into chains."""
    import arviz as az
    import pymc as pm

    with model:
        fit = pm.ADVI(random_seed=seed)
        # Large steps reach the optimum, and small ones then settle there.
        for learning_rate in (1e-1, 1e-2, 1e-3):
            steps = pm.adam(learning_rate=learning_rate)
            fit.fit(ADVI_STEPS, obj_optimizer=steps, obj_n_mc=4, progressbar=False)
        posterior = fit.approx.sample(chains * draws, random_seed=seed)["posterior"]
    arrays = {key: value.values.reshape(chains, draws, *value.shape[2:]) for key, value in posterior.items()}
    return az.from_dict({"posterior": arrays})
