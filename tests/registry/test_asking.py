import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from lib.registry.asking import Asker
from lib.registry.spline_lr import SplineLogistic

ANSWERS = {name: {-0.7: 1, 0.7: 1} for name in ("strong", "twin", "weak", "noise")}
ANSWERS["kind"] = {"a": 0.75, "b": 0.25}


@pytest.fixture(scope="module")
def fitted():
    """`twin` is nearly `strong`, so that it is worth little once that is known."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 4)), columns=list(ANSWERS)[:4])
    X["twin"] = X["strong"] + 0.3 * X["twin"]
    X["kind"] = rng.choice(["a", "b"], len(X), p=[0.75, 0.25])
    y = rng.random(len(X)) < expit(1.5 * X["strong"] + 0.7 * X["weak"] - 1)
    return SplineLogistic().fit(X, y), X[:3]


def test_it_asks_for_what_matters_and_not_for_what_it_can_infer(fitted):
    model, X = fitted
    asker = Asker(model, ANSWERS)
    assert asker.ask_next(X[[]], most=2) == [["strong", "twin"]] * 3
    assert asker.ask_next(X[["strong"]], most=1) == [["weak"]] * 3
    assert asker.ask_next(X.assign(weak=np.nan)) == [[]] * 3


def test_the_narrowing_is_that_of_entering_each_answer(fitted):
    model, X = fitted

    def width(rows):
        risks = model.predict_risk(rows)
        return logit(risks.upper) - logit(risks.lower)

    known, withheld = X[["weak"]], np.tile(np.array(model.variables_) != "weak", (3, 1))
    found = Asker(model, ANSWERS).narrowing(X, withheld)
    for name in ("strong", "kind"):
        widths = [width(known.assign(**{name: value})) for value in ANSWERS[name]]
        after = np.average(widths, axis=0, weights=list(ANSWERS[name].values()))
        np.testing.assert_allclose(
            found[:, model.variables_.index(name)], width(known) - after, atol=1e-4
        )
    assert np.isnan(found[:, model.variables_.index("weak")]).all()
