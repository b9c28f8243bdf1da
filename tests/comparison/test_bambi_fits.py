import numpy as np
import pandas as pd
import pytest

import ppl_models as ppl

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:bambi", "ignore::FutureWarning")


def fitted(**options):
    bambi = pytest.importorskip("bambi")
    rng = np.random.default_rng(0)
    x = rng.normal(1, 2, 40)
    model = bambi.Model("y ~ x", pd.DataFrame({"x": x, "y": rng.normal(x)}), **options)
    fit = model.fit(chains=4, cores=1, random_seed=1, progressbar=False)
    return model.backend.model, fit


def test_a_moved_intercept_is_not_blamed_on_the_sampler():
    with pytest.raises(ValueError, match="center_predictors=False"):
        ppl.compare(*fitted(), seed=1)


def test_an_uncentred_fit_is_judged_like_any_other():
    model, fit = fitted(center_predictors=False)
    ppl.compare(model, fit, seed=1).assert_passed()
    fit["posterior"]["Intercept"] = fit["posterior"]["Intercept"] + 0.1
    assert ppl.compare(model, fit, seed=1).verdict == "fail"
