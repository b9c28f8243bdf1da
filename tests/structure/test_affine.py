import numpy as np
import pymc as pm
import pytensor.sparse
import pytensor.tensor as pt
import pytest
from scipy.sparse import csr_matrix

from ppl_models.structure import (
    Structure,
    affine_arrays,
    affine_form,
    conditionally_gaussian,
    evaluate,
    is_affine,
)

A = np.random.default_rng(0).normal(size=(4, 3))
W = np.array([0.3, -1.7, 2.2])
MEANS = [
    lambda w: A @ w,
    lambda w: w @ A.T,
    lambda w: pt.einsum("ij,j->i", A, w),
    lambda w: (A * w).sum(axis=1),
    lambda w: w[[2, 0, 0]] - w[1:].mean(),
    lambda w: w[np.array([True, False, True])],
    lambda w: 1.5 - w.cumsum() / 3,
    lambda w: pt.stack([w[0], 2.5, -w[1]]),
    lambda w: pt.concatenate([w, [1.5], pt.diff(w)]),
    lambda w: pt.set_subtensor(pt.ones(4)[1:], w),
    lambda w: pt.inc_subtensor(pt.ones(4)[[0, 0, 1]], w),
    lambda w: pt.repeat(w, [1, 2, 3]) + pt.tile(w, 2),
    lambda w: pt.where(A > 0, w, 1.5).T,
    lambda w: pt.linalg.solve(A[:3], w),
    lambda w: pt.diag(w) + pt.ones_like(w),
    lambda w: pytensor.sparse.structured_dot(pytensor.sparse.as_sparse(csr_matrix(A)), w[:, None]),
]


@pytest.mark.filterwarnings("ignore:PyTensor could not link to a BLAS")
@pytest.mark.parametrize("mean", MEANS)
def test_the_design_reproduces_the_mean(mean):
    with pm.Model(coords={"k": range(3)}) as model:
        expression = mean(pm.Normal("w", dims="k")) + 0.7
        pm.Normal("y", expression)
    structure = Structure(model)
    y, w = structure["y"], structure["w"]
    assert is_affine(y.params["mu"], [w])
    design, offset = affine_arrays(y.params["mu"], [w], y.shape)
    assert design @ W + offset == pytest.approx(expression.eval({model["w"]: W}, mode="FAST_COMPILE").ravel())


def test_a_design_may_depend_on_the_other_variables():
    with pm.Model() as model:
        pm.Normal(
            "y", pm.Normal("mu") + pm.HalfNormal("tau") * (pm.Normal("z", shape=2) + 3), observed=[1, 2]
        )
    structure = Structure(model)
    gaussian = conditionally_gaussian(structure)
    design, offset = evaluate(
        affine_form(structure["y"].params["mu"], gaussian, (2,)), {structure["tau"].value: 0.5}
    )
    assert design.tolist() == [[1, 0.5, 0], [1, 0, 0.5]]
    assert offset.tolist() == [1.5, 1.5]


def test_the_gaussian_set_leaves_out_the_variable_that_spoils_most():
    with pm.Model() as model:
        mean = pm.Normal("gain") * (pm.Normal("a") + pm.Normal("b") * W)
        pm.Normal("y", mean, pt.exp(pm.Normal("log_sd")), observed=W)
        pm.Potential("penalty", -abs(pm.Normal("c")))
    assert [each.name for each in conditionally_gaussian(Structure(model))] == ["a", "b"]
