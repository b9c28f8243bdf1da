"""The generative classifier, against its own evidence and against QDA."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import analytic as an

COMPONENT = an.NormalWishart(mean=[0.5, -1], kappa=0.3, df=3.5, scale=[[2, 0.5], [0.5, 0.7]])
PRIOR = an.GenerativeClassifier(classes=["a", "b", "c"], prior=COMPONENT, alpha=[2, 0.5, 1.5])
X = np.array([[0, 1], [3, 2], [0.5, 0], [4, 1], [-1, 2]])
Y = ["a", "b", "a", "b", "a"]
NEW = np.array([[1.0, 1], [3, 0]])


def test_probabilities_are_ratios_of_evidence_even_for_a_class_never_seen():
    evidence = [[PRIOR.log_evidence(X=[*X, x], y=[*Y, label]) for label in "abc"] for x in NEW]
    assert PRIOR.update(X=X, y=Y).predict_proba(X=NEW) == pytest.approx(softmax(evidence, axis=1))


def test_sequential_updates_match_frames_by_name():
    frame = pd.DataFrame(X, columns=["u", "v"])
    steps = PRIOR.update(X=frame[:2], y=Y[:2]).update(X=frame[2:][["v", "u"]], y=pd.Categorical(Y[2:]))
    assert steps.predict_proba(X=NEW) == pytest.approx(PRIOR.update(X=X, y=Y).predict_proba(X=NEW))
    assert steps.weights.alpha.tolist() == [5, 2.5, 1.5]
    assert "'b': NormalWishart" in repr(steps)


def test_it_becomes_qda_with_many_rows():
    rng = np.random.default_rng(0)
    y = rng.random(20000) < 0.3
    rows = np.where(
        y[:, None], rng.normal(size=(20000, 2)) @ [[2, 1], [0, 1]] + 1, rng.normal(size=(20000, 2))
    )
    ours = an.GenerativeClassifier(classes=np.unique(y), prior=COMPONENT).update(X=rows, y=y)
    peer = QuadraticDiscriminantAnalysis().fit(rows, y)
    assert ours.predict_proba(X=NEW) == pytest.approx(peer.predict_proba(NEW), abs=10 / y.sum())
    assert ours.predict(X=NEW).tolist() == peer.predict(NEW).tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PRIOR.update(X=X, y=["a", "b", None, "d", "a"]), "row 2 is None"),
        (lambda: PRIOR.update(X=X, y=Y[1:]), "rows differ"),
        (lambda: PRIOR.predict(X=[[1, np.nan]]), "X must be finite"),
        (lambda: an.GenerativeClassifier(classes="aa", prior=COMPONENT), "distinct"),
        (lambda: an.GenerativeClassifier(classes="ab", prior={"a": COMPONENT}), "every class"),
        (lambda: an.GenerativeClassifier(classes="ab", prior=COMPONENT, alpha=[1, 2, 3]), "2 classes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
