import numpy as np
import pymc as pm
import pytest
from scipy import special

import ppl_models as ppl


@pytest.mark.parametrize("slope", [0.7, -45, 900])
def test_the_density_and_its_gradient_are_scipys_at_any_logit(slope):
    x, y = np.array([-1.3, 0.0, 0.4, 2.1]), np.array([1, 0, 0, 1])
    with pm.Model() as model:
        pm.Bernoulli("y", logit_p=pm.Flat("slope") * x, observed=y)

    def exact(slope):
        return special.log_expit(np.where(y, slope * x, -slope * x)).sum()

    logp, [gradient] = ppl.log_density(model).logp_and_grad([slope])
    assert logp == pytest.approx(exact(slope), rel=1e-12)
    assert gradient == pytest.approx((exact(slope + 1e-4) - exact(slope - 1e-4)) / 2e-4, rel=1e-6)
