from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from lib.catalogue import REGISTRY_PAPER, make_model
from lib.data.cohort import Dataset
from lib.errors import InputError
from lib.experiments.experiment import SCORE, Experiment, cross_validation
from lib.experiments.runner import Runner
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic
from lib.report.registry_results import by_model
from lib.workspace import Workspace

HERE = Runner(jobs=1)
pytestmark = pytest.mark.xdist_group("experiment")


@pytest.fixture(scope="module")
def work():
    return Workspace(profile="smoke")


@pytest.fixture(scope="module")
def models(work):
    names = [*REGISTRY_PAPER, "spline-lr", "uan-distilled"]
    made = {name: make_model(name, work.study, work.profile) for name in names}
    for name in ("uan-gvi", "uan-pn", "uan-distilled"):
        made[name].set_params(epochs=12)
    return made


def with_labels(work, label, **changes):
    outcomes = pd.DataFrame({"outcome": label}, dtype=float)
    return Dataset(replace(work.registry.development, outcomes=outcomes, **changes), {})


def aucs(experiment):
    rows = experiment.predictions().groupby(["model", "split"])
    return rows.apply(lambda r: roc_auc_score(r["label"], r["risk"])).groupby("model").mean()


def test_shuffled_labels_give_chance_where_real_ones_do_not(work, models):
    label = (work.registry.development.data["age"] > 70).to_numpy()
    found = {}
    for name, y in {"real": label, "shuffled": np.random.default_rng(0).permutation(label)}.items():
        dataset = with_labels(work, y)
        found[name] = aucs(
            Experiment(models, dataset, cross_validation(dataset.development, 2, 1, 0), HERE)
        )
    assert (found["real"] > 0.75).all()
    assert found["shuffled"].between(0.44, 0.56).all()


def test_held_out_rows_cannot_change_a_fit(work, models):
    cohort = work.registry.development
    label = (cohort.data["age"] > 70).to_numpy().copy()
    split = cross_validation(cohort, 2, 1, 0)[:1]
    first = Experiment(models, with_labels(work, label), split, HERE)
    data, test = cohort.data.copy(), split[0].test
    label[test] = ~label[test]
    data.loc[test, "age"] *= 10
    second = Experiment(models, with_labels(work, label, data=data), split, HERE)
    for name in models:
        risks = [each.model(name).predict_proba(cohort.data) for each in (first, second)]
        np.testing.assert_array_equal(*risks)


def test_the_table_matches_the_fitted_models_and_the_cohorts(work):
    dataset, cohort = work.registry, work.registry.development
    splits = cross_validation(cohort, 2, 2, 0)
    experiment = Experiment({"spline": SplineLogistic()}, dataset, splits, HERE)
    table = experiment.predictions()
    for (name, split), rows in table.groupby(["cohort", "split"]):
        source = experiment.cohorts[name]
        risk = experiment.model("spline", split).predict_proba(source.data)[:, 0]
        expected = pd.DataFrame({"risk": risk, "label": source.outcomes.iloc[:, 0]}).set_axis(
            source.ids
        )
        np.testing.assert_allclose(rows[["risk", "label"]], expected.loc[rows["id"]], atol=1e-5)
        assert not {*rows["patient"]} & {*cohort.patients[splits[split].train]}
    assert set(table["cohort"]) == {"development", "external"}
    assert set(experiment.predictions(experiment.outcomes[1])["cohort"]) == {"development"}
    for name, rows in table.groupby("cohort"):
        alone = experiment.predictions(cohort=name)
        assert alone.astype(object).to_numpy().tolist() == rows.astype(object).to_numpy().tolist()


def test_models_read_one_at_a_time_give_what_they_do_together(work):
    models = {"spline": SplineLogistic(), "ridge": RidgeLogistic()}
    splits = cross_validation(work.registry.development, 2, 1, 0)
    experiment = Experiment(models, work.registry, splits, HERE)
    apart = by_model(experiment, lambda rows: {"risk": rows["risk"].mean()})["risk"]
    together = pd.concat(map(experiment.predictions, experiment.outcomes))
    together = together.groupby(["outcome", "cohort", "model"])["risk"].mean()
    assert apart.to_dict() == pytest.approx(together.to_dict(), rel=1e-5)
    with pytest.raises(InputError, match="The models are: spline, ridge"):
        experiment.predictions(models=["trees"])


def test_a_plain_classifier_and_an_existing_score_join_a_comparison(work):
    age = work.registry.development.data["age"]
    dataset = with_labels(work, age > 70, score=age)
    models = {"trees": HistGradientBoostingClassifier(max_iter=5)}
    found = aucs(Experiment(models, dataset, cross_validation(dataset.development, 2, 1, 0), HERE))
    assert found[["trees", SCORE]].min() > 0.97


def test_models_share_one_imputer_for_each_fold(work, models, empty_cache):
    pair = {name: models[name] for name in ("bayes-lr-mice", "xgboost-mice")}
    Experiment(pair, work.registry, cross_validation(work.registry.development, 2, 1, 0), HERE)
    assert len(list(empty_cache.iterdir())) == 2 * (len(pair) + 1)
