"""Laws that every conjugate family obeys. A new family meets them through its catalog entry alone."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analytic as an
import ppl_models as ppl

CONJUGATE = [case for case in ppl.CASES.values() if case.conjugate and not case.hard]
SUMMARIZED = [case for case in CONJUGATE if hasattr(case.prior, "summarize")]
quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def rows(case, index):
    return {name: np.asarray(value, dtype=float)[index] for name, value in case.data.items()}


def shuffled_and_cut(case, data):
    """The case's rows in a random order, cut in two. Either part may be empty."""
    order = np.array(data.draw(st.permutations(range(len(case.data["y"])))))
    return np.split(order, [data.draw(st.integers(0, len(order)))])


def proper_start(case):
    """The prior, or for an improper one the posterior after the data, which has an evidence."""
    return case.prior if case.prior.is_proper else case.reference()


def fingerprint(case, belief):
    """The log density of predictions, which does not depend on the order that f's inputs came in."""
    data = rows(case, slice(3))
    return belief.log_evidence(**data)


def assert_same_belief(case, one, other):
    assert fingerprint(case, one) == pytest.approx(fingerprint(case, other), abs=1e-8)
    if case in SUMMARIZED:
        points = other.sample(5, rng=0)
        assert one.logpdf(**points) == pytest.approx(other.logpdf(**points), abs=1e-7)


def test_every_family_has_a_case():
    exported = (getattr(an, name) for name in an.__all__)
    families = {kind for kind in exported if isinstance(kind, type) and issubclass(kind, an.Belief)}
    assert {type(case.prior) for case in CONJUGATE} == {
        kind for kind in families if not kind.__abstractmethods__
    }


@each(CONJUGATE)
@quick
@given(data=st.data())
def test_two_batches_in_any_order_equal_one(case, data):
    first, second = shuffled_and_cut(case, data)
    sequential = case.prior.update(**rows(case, first)).update(**rows(case, second))
    assert_same_belief(case, sequential, case.reference())


@each(CONJUGATE)
def test_one_row_at_a_time_equals_the_batch(case):
    belief = case.prior
    for row in range(len(case.data["y"])):
        belief = belief.update(**rows(case, [row]))
    assert_same_belief(case, belief, case.reference())


@each(SUMMARIZED)
@quick
@given(data=st.data())
def test_pickled_summaries_merge_to_the_batch(case, data):
    first, second = (case.prior.summarize(**rows(case, part)) for part in shuffled_and_cut(case, data))
    merged = pickle.loads(pickle.dumps(second)) + first
    assert_same_belief(case, case.prior.absorb(merged), case.reference())


@each(CONJUGATE)
@quick
@given(data=st.data())
def test_chain_rule_of_evidence(case, data):
    prior = proper_start(case)
    first, second = (rows(case, part) for part in shuffled_and_cut(case, data))
    in_steps = prior.log_evidence(**first) + prior.update(**first).log_evidence(**second)
    assert in_steps == pytest.approx(prior.log_evidence(**case.data), abs=1e-7)


@each(CONJUGATE)
@quick
@given(data=st.data())
def test_joint_predictive_density_is_the_evidence_of_the_new_rows(case, data):
    index = data.draw(st.lists(st.integers(0, len(case.data["y"]) - 1), min_size=1, max_size=4))
    new, belief = rows(case, index), case.reference()
    y = new["y"]
    density = belief.joint_predictive(**(inputs_of(case, new) or {"size": len(y)})).logpdf(y=y)
    assert density == pytest.approx(belief.log_evidence(**new), abs=1e-8)


@each(CONJUGATE)
@quick
@given(data=st.data())
def test_predictive_density_is_the_evidence_of_one_new_row(case, data):
    new, belief = rows(case, [data.draw(st.integers(0, len(case.data["y"]) - 1))]), case.reference()
    predictive = belief.predictive(**inputs_of(case, new))
    density = predictive.logpmf if hasattr(predictive, "pmf") else predictive.logpdf
    assert np.sum(density(new["y"])) == pytest.approx(belief.log_evidence(**new), abs=1e-8)


def inputs_of(case, data):
    if isinstance(case.prior, an.DirichletMultinomial):
        return {"trials": data["y"].sum(axis=1)}
    return {name: value for name, value in data.items() if name != "y"}


@each(CONJUGATE)
def test_a_beliefs_own_draws_pass_the_draws_check(case):
    posterior = case.reference()
    draws = {name: x.reshape(4, 1000, *x.shape[1:]) for name, x in posterior.sample(4000, rng=1).items()}
    ppl.check_draws(draws, posterior, false_alarm=1e-3 / len(CONJUGATE)).assert_passed()


@each(CONJUGATE)
def test_the_callers_arrays_are_neither_changed_nor_kept(case):
    data = {name: np.array(value, dtype=float) for name, value in case.data.items()}
    posterior, model = case.prior.update(**data), ppl.declare(case.prior, **data)
    for name, value in data.items():
        assert np.array_equal(value, case.data[name])
        value *= 2
    assert_same_belief(case, posterior, case.reference())
    ppl.check_density(model, posterior).assert_passed()
