"""Run nutpie's NUTS on a compiled log density."""

import json
import time
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

import numpy as np
import nutpie
import pyarrow as pa
from numpy.typing import NDArray
from nutpie.compile_pymc import CompiledPyMCModel
from pymc.progress_bar import NutpieProgressBarManager
from rich.console import Console

from .density import LogDensity
from .native import keep_draw

QUIET_SECONDS = 2.0
DEFAULT_TUNE = 400
_POLL_SECONDS = 0.1
# Besides the indices, these mark rare events, and their gaps cannot be written to netCDF.
_NOT_STATISTICS = {"chain", "draw", "transformation_update_id", "divergence_draw", "divergence_message"}


class Settings(NamedTuple):
    """The options of `sample` that a sampler reads."""

    draws: int
    tune: int | None
    chains: int
    target_accept: float | None
    progressbar: bool | None


class Run(NamedTuple):
    """Vectors shaped (chain, draw, size), with nutpie's statistics for each."""

    vectors: NDArray
    statistics: dict[str, NDArray]
    attrs: dict[str, Any]


def run_nuts(density: LogDensity, settings: Settings, rng: np.random.Generator) -> Run:
    """Start each chain within 1 of the initial point, as PyMC does, and sample."""
    # nutpie needs at least one step of tuning.
    tune = DEFAULT_TUNE if settings.tune is None else max(settings.tune, 1)
    options = {} if settings.target_accept is None else {"target_accept": settings.target_accept}
    began = time.perf_counter()
    bars: list[NutpieProgressBarManager] = []
    wanted = shows_progress(settings.progressbar)
    sampler = nutpie.sample(
        _nutpie_model(density),
        draws=settings.draws,
        tune=tune,
        chains=settings.chains,
        seed=int(rng.integers(2**63)),
        blocking=False,
        return_raw_trace=True,
        progress_bar=False,
        progress_callback=(lambda chains: [bar.update(chains) for bar in bars]) if wanted else None,
        **options,
    )
    # A blocking call would swallow Ctrl-C, and return unfinished chains as if they were a result.
    with ExitStack() as stack:
        try:
            while True:
                if (
                    wanted
                    and not bars
                    and (settings.progressbar or time.perf_counter() - began > QUIET_SECONDS)
                ):
                    bars.append(
                        stack.enter_context(NutpieProgressBarManager(settings.chains, settings.draws))
                    )
                try:
                    trace = sampler.wait(timeout=_POLL_SECONDS).get_arrow_trace()
                    break
                except TimeoutError:
                    continue
        except KeyboardInterrupt:
            # Cancelling waits for each chain's draw, which may be a thousand gradients away.
            density.halt()
            with suppress(RuntimeError):
                sampler.cancel()
            raise
    draws, statistics = ([pa.record_batch(chain) for chain in group] for group in trace)
    vectors = np.stack([_column(chain, "vector", tune) for chain in draws])
    attrs = {
        "inference_library": "nutpie",
        "inference_library_version": nutpie.__version__,
        "inference_library_settings": json.dumps(sampler._settings.as_dict()),
        "sampling_time": time.perf_counter() - began,
        "tuning_steps": tune,
    }
    names = [
        field.name
        for field in statistics[0].schema
        if not field.type.num_fields and field.name not in _NOT_STATISTICS
    ]
    return Run(
        vectors.reshape(settings.chains, settings.draws, density.size),
        {name: np.stack([_column(chain, name, tune) for chain in statistics]) for name in names},
        attrs,
    )


def shows_progress(progressbar: bool | None) -> bool:
    """By default, only a terminal or a notebook gets a progress bar."""
    if progressbar is not None:
        return progressbar
    console = Console()
    return console.is_terminal or console.is_jupyter


def _column(chain: pa.RecordBatch, name: str, tune: int) -> NDArray:
    column = chain.column(name).slice(tune)
    return (column.flatten() if column.type.num_fields else column).to_numpy(zero_copy_only=False)


def _nutpie_model(density: LogDensity) -> CompiledPyMCModel:
    def start(seed: int) -> NDArray:
        rng = np.random.default_rng(seed)
        return rng.uniform(-1, 1, density.size) + rng.choice(density.starts)

    return CompiledPyMCModel(
        compiled_logp_func=density.function,
        compiled_expand_func=keep_draw(),
        initial_point_func=start,
        user_data=density.table,
        _n_dim=density.size,
        n_expanded=density.size,
        shape_info=(["vector"], [slice(density.size)], [(density.size,)]),
        _shapes={"vector": (density.size,)},
        _coords={},
        dims={},
        shared_data={},
        shared_var_keys={},
        # nutpie's threads hold this object, and through it the arrays that the table points to.
        logp_func=density,
        expand_func=None,
    )
