"""PyMC's usual samplers, for models that NUTS cannot take alone."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import numpy as np
import pymc as pm
import xarray as xr

from .nuts import Settings, shows_progress


class _Interrupted(BaseException):
    """Ctrl-C, under a name that PyMC does not catch."""


def sample_with_pymc(
    model: pm.Model, names: Sequence[str], settings: Settings, rng: np.random.Generator
) -> xr.DataTree:
    """``pm.sample`` with its own choice of step methods."""
    options = {} if settings.tune is None else {"tune": settings.tune}
    if settings.target_accept is not None and model.continuous_value_vars:
        options["target_accept"] = settings.target_accept  # type: ignore[assignment]
    progress = shows_progress(settings.progressbar)
    with _stopping_on_interrupt():
        return pm.sample(
            settings.draws,
            chains=settings.chains,
            model=model,
            var_names=names,
            random_seed=rng,
            progressbar=progress,
            quiet=not progress,
            compute_convergence_checks=False,
            **options,
        )


@contextmanager
def _stopping_on_interrupt() -> Iterator[None]:
    """PyMC answers Ctrl-C by moving on to the next chain, and returns what it has."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise _Interrupted

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except _Interrupted:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
