"""What every registry model promises."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from lib.errors import InputError
from lib.registry.bayes_lr import BayesianLogistic
from lib.registry.blend import RegistryBlend
from lib.registry.boosting import BootstrapXGBoost
from lib.registry.distilled import DistilledUAN
from lib.registry.imputation import Imputer
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic
from lib.registry.uan import UAN
from lib.saved.packing import pack, unpack

MODELS = {
    "gvi": UAN("gvi", epochs=8),
    "pn": UAN("pn", epochs=8),
    "distilled": DistilledUAN(epochs=3, batch_size=512),
    "bayes": BayesianLogistic(),
    "bayes-mice": BayesianLogistic(imputer=Imputer("mice")),
    "xgboost": BootstrapXGBoost(members=5),
    "xgboost-simple": BootstrapXGBoost(members=5, imputer=Imputer("simple")),
    "spline": SplineLogistic(),
    "ridge": RidgeLogistic(),
    "blend": RegistryBlend(epochs=2, folds=3, teacher_learning_rate=0.3),
}
NETWORKS = ["gvi", "pn", "distilled"]
pytestmark = pytest.mark.xdist_group("registry")


@pytest.fixture(scope="module")
def fitted(simulate):
    X, y, _ = simulate(4000, 0)
    return {name: clone(model).fit(X, y) for name, model in MODELS.items()}


@pytest.mark.parametrize("name", MODELS)
def test_risks_approach_the_truth_at_the_real_prevalence(fitted, simulate, name):
    X, y, truth = simulate(6000, 1)
    risks = fitted[name].predict_risk(X)
    for k, outcome in enumerate(y):
        known = y[outcome].notna()
        ours, best = (roc_auc_score(y[outcome][known], r[known, k]) for r in (risks.risk, truth))
        assert ours > best - (
            0.15 if "bayes" in name or name == "ridge" else 0.09
        )  # a line misses the U-shape
    np.testing.assert_allclose(risks.risk.mean(0), truth.mean(0), rtol=0.2)
    assert ((risks.lower <= risks.risk) & (risks.risk <= risks.upper)).all()


def test_grown_batches_go_on_learning_and_the_last_epoch_is_judged(simulate):
    (X, y, _), (new, _, truth) = simulate(8000, 0), simulate(3000, 1)
    errors = []
    for epochs in (1, 12):
        model = UAN(epochs=epochs, slow_after=1, batch_size=256).fit(X, y)
        errors.append(np.abs(model.predict_risk(new).risk - truth).mean())
    assert list(model.history_) == [0, 1, 6, 11]
    assert errors[1] < 0.9 * errors[0]


@pytest.mark.parametrize("name", MODELS)
def test_log_odds_are_those_of_the_risks(fitted, simulate, name, monkeypatch):
    X, model = simulate(50, 2)[0].drop(columns="lab"), fitted[name]
    X.loc[0] = np.nan
    monkeypatch.setattr(model, "line_", np.array([[0.7, 1.2], [-0.3, 0.1]]), raising=False)
    np.testing.assert_allclose(expit(model.log_odds(X)), model.predict_risk(X).risk, rtol=1e-5)


@pytest.mark.parametrize("rare", [0, 1])
def test_xgboost_does_not_take_an_absent_flag_for_its_rare_value(rare):
    rng = np.random.default_rng(0)
    shock = rng.random(4000) < 0.05
    X = pd.DataFrame({"shock": np.where(shock, rare, 1 - rare), "age": rng.normal(size=4000)})
    model = BootstrapXGBoost(members=3).fit(X, rng.random(4000) < np.where(shock, 0.5, 0.05))
    usual = model.predict_proba(X.assign(shock=1 - rare))
    assert model.predict_proba(X.assign(shock=rare))[:, 1].mean() > 3 * usual[:, 1].mean()
    assert model.predict_proba(X[["age"]])[:, 1].mean() == pytest.approx(
        usual[:, 1].mean(), rel=0.1
    )


@pytest.mark.parametrize("name", MODELS)
def test_any_single_variable_gives_a_risk(fitted, simulate, name):
    X = simulate(20, 2)[0]
    for column in X:
        assert np.isfinite(fitted[name].predict_risk(X[[column]])).all()


@pytest.mark.parametrize("name", MODELS)
def test_columns_are_matched_by_name_and_categories_by_value(fitted, simulate, name):
    X = simulate(50, 2)[0]
    other = X[X.columns[::-1]].astype({"kind": "str", "grade": "str"}).assign(extra="x")
    np.testing.assert_allclose(fitted[name].predict_proba(other), fitted[name].predict_proba(X))


@pytest.mark.parametrize("name", NETWORKS)
def test_nothing_observed_gives_the_prior(fitted, simulate, name):
    X = simulate(5, 2)[0]
    X.iloc[0] = np.nan
    risks = fitted[name].predict_risk(X)
    np.testing.assert_allclose(risks.risk[0], fitted[name].prevalence_)
    assert np.isfinite(risks).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_a_masked_value_cannot_affect_a_prediction(fitted, simulate, name):
    model = fitted[name]
    first, second = (model.schema_.values(simulate(100, seed)[0]) for seed in (3, 4))
    keep = np.random.default_rng(0).random(first.shape) < 0.5

    def output(values):
        return model.network_(model.coder_.mix(model.coder_.locate(values), torch.tensor(keep)))

    assert torch.equal(output(first), output(np.where(keep, first, second)))
    assert not torch.equal(output(first), output(second))


@pytest.mark.parametrize("name", NETWORKS)
def test_one_variable_recovers_the_u_shape(fitted, name):
    young, middle, old = fitted[name].predict_proba(pd.DataFrame({"age": [43, 65, 87]}))[:, 0]
    assert min(young, old) > 1.5 * middle


def test_distilled_intervals_widen_without_variables_and_with_fewer_rows(fitted, simulate):
    X = simulate(1000, 5, blanks=0)[0]
    small = clone(MODELS["distilled"]).fit(*simulate(500, 6)[:2])

    def variance(model, data):
        return np.median(1 / model.predict_risk(data).epistemic[:, 0])

    whole = variance(fitted["distilled"], X)
    assert variance(small, X) > 2 * whole
    assert variance(fitted["distilled"], X[["flag"]]) > 10 * whole


@pytest.mark.parametrize("name", MODELS)
def test_a_risk_does_not_depend_on_the_other_rows(fitted, simulate, name):
    rng, model = np.random.default_rng(0), fitted[name]
    X = simulate(60, 7, blanks=0.3)[0].drop(columns="twin")
    together = np.array(model.predict_risk(X))
    for size in (1, 1, 1, 2, 2, 5, 60):
        rows = rng.permutation(60)[:size]
        # As a small file would be read: no dtype is kept, and a column may be wholly empty.
        few = pd.DataFrame(X.iloc[rows].to_dict("records"))
        np.testing.assert_allclose(model.predict_risk(few), together[:, rows], rtol=1e-4)
        assert (model.can_score(few) == model.can_score(X)[rows]).all()


@pytest.mark.parametrize("name", MODELS)
def test_withholding_a_cell_is_dropping_its_column(fitted, simulate, name):
    model, patient = fitted[name], simulate(1, 7, blanks=0)[0].assign(flag=np.nan)
    masks = np.random.default_rng(0).random((8, 6)) < 0.3
    versions = [patient.drop(columns=np.array(model.variables_)[mask]) for mask in masks]
    apart = np.concatenate([model.predict_risk(version) for version in versions], axis=1)
    np.testing.assert_allclose(model.predict_risk(patient, masks), apart, rtol=1e-4)
    assert model.can_score(patient, masks).tolist() == [model.can_score(v)[0] for v in versions]


@pytest.mark.parametrize("name", MODELS)
def test_a_part_filled_row_gets_an_honest_risk_or_none(fitted, simulate, name):
    model, (X, _, truth) = fitted[name], simulate(4000, 7)
    assert model.can_score(X).mean() > 0.9
    for part in (X[["flag"]], X[["flag"]].reindex(columns=X.columns)):
        if model.averages:
            np.testing.assert_allclose(model.predict_proba(part).mean(0), truth.mean(0), rtol=0.25)
        assert (model.can_score(part) == model.averages).all()


@pytest.mark.parametrize("name", MODELS)
def test_a_restored_model_is_the_same(fitted, simulate, name):
    X, arrays = simulate(50, 7)[0].drop(columns="lab"), {}
    restored = unpack(pack(fitted[name], arrays), arrays)
    np.testing.assert_allclose(restored.predict_risk(X), fitted[name].predict_risk(X), rtol=1e-5)
    assert restored.blank_rates_ == fitted[name].blank_rates_


@pytest.mark.parametrize("name", ["pn", "blend", "xgboost"])
def test_a_fit_depends_on_its_own_seed_alone(fitted, simulate, name):
    torch.manual_seed(123)
    X, y, _ = simulate(4000, 0)
    again = clone(MODELS[name]).fit(X, y)
    np.testing.assert_array_equal(again.predict_proba(X), fitted[name].predict_proba(X))


def test_recalibration_mends_an_overfitted_rebalanced_model(simulate):
    X, y, _ = simulate(3000, 8)
    new = simulate(5000, 9)[0]
    model = BootstrapXGBoost(members=3, depth=12, min_child_weight=0).fit(X, y)
    before = model.predict_proba(new).mean(0) / y.mean()
    after = model.recalibrate(X, y, X.index).predict_proba(new).mean(0) / y.mean()
    assert before["death"] < 0.9
    np.testing.assert_allclose(after, 1, atol=0.08)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"age": ["old"]}, "'age' must hold numbers"),
        ({"age": [np.inf]}, "infinite"),
        ({"x": [1]}, "None of"),
    ],
)
def test_bad_input_is_named(fitted, data, message):
    with pytest.raises(InputError, match=message):
        fitted["gvi"].predict_proba(pd.DataFrame(data))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("name", [*NETWORKS, "bayes"])
def test_a_model_trained_on_a_gpu_predicts_on_the_cpu(fitted, simulate, name):
    X, y, _ = simulate(4000, 0)
    model = clone(MODELS[name]).set_params(device="cuda").fit(X, y)
    restored = clone(MODELS[name]).restore(model.state())
    assert np.abs(restored.predict_proba(X) - fitted[name].predict_proba(X)).mean() < 0.02
