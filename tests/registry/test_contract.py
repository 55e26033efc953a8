"""The registry models as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from lib.errors import InputError
from lib.registry.bayes_lr import BayesianLogistic
from lib.registry.blend import RegistryBlend
from lib.registry.boosting import BootstrapXGBoost
from lib.registry.distilled import DistilledUAN
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic
from lib.registry.uan import UAN

TINY = [
    SplineLogistic(),
    RidgeLogistic(),
    RegistryBlend(folds=2, teacher_learning_rate=1, epochs=1, rows_per_epoch=4096),
    BayesianLogistic(),
    BootstrapXGBoost(members=2, rounds=3),
    UAN(epochs=3, batch_size=64, learning_rate=0.03),
    DistilledUAN(
        width=8,
        heads=1,
        hidden=8,
        epochs=1,
        rows_per_epoch=640,
        batch_size=32,
        learning_rate=0.05,
        teacher_folds=2,
        teacher_learning_rate=1,
    ),
]


@pytest.mark.filterwarnings("ignore::lib.registry.blend.SmallCohortWarning")
@parametrize_with_checks(TINY)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_numbers_in_an_object_array_stay_numbers(simulate):
    (X, y, _), new = simulate(500, 0), simulate(50, 1)[0]
    X, new = (part.astype({"kind": "str", "grade": "str"}) for part in (X, new))
    through = make_column_transformer(("passthrough", list(X)))
    assert through.fit_transform(X).dtype == object
    np.testing.assert_allclose(
        make_pipeline(through, SplineLogistic()).fit(X, y["death"]).predict_proba(new),
        SplineLogistic().fit(X, y["death"]).predict_proba(new),
    )


def test_an_array_needs_every_column(simulate):
    X, y, _ = simulate(300, 0)
    X = X[["age", "lab"]].to_numpy()
    with pytest.raises(InputError, match="expecting 2 features"):
        SplineLogistic().fit(X, y["death"]).predict_risk(X[:, :1])


@pytest.mark.parametrize("labels", [("survived", "died"), (2, 1), ("alive", "dead")])
def test_there_is_no_risk_without_knowing_which_label_is_the_event(simulate, labels):
    X, y, _ = simulate(300, 0)
    model = SplineLogistic().fit(X, np.take(labels, y["death"].astype(int)))
    for method in (model.predict_risk, model.log_odds):
        with pytest.raises(InputError, match="which is the event"):
            method(X)
    event = model.predict_proba(X)[:, list(model.classes_).index(labels[1])]
    assert event.mean() == pytest.approx(y["death"].mean(), rel=0.05)


@pytest.mark.parametrize("labels", [(0, 1), (0.0, 1.0), (False, True), ("No", "Yes")])
def test_plain_labels_give_the_risk_of_the_event(simulate, labels):
    X, y, _ = simulate(300, 0)
    model = SplineLogistic().fit(X, np.take(labels, y["death"].astype(int)))
    assert model.predict_risk(X).risk.mean() == pytest.approx(y["death"].mean(), rel=0.05)


def test_recalibrate_takes_what_fit_takes(simulate):
    X, y, _ = simulate(600, 0)
    X = X[["age", "lab"]]
    as_frames = BayesianLogistic().fit(X, y[["death"]]).recalibrate(X, y[["death"]], X.index)
    label = np.where(y["death"], "yes", "no")
    as_arrays = BayesianLogistic().fit(X.to_numpy(), label).recalibrate(X.to_numpy(), label)
    np.testing.assert_allclose(as_arrays.line_, as_frames.line_)


def test_a_frame_of_words_is_no_outcome(simulate):
    X = simulate(40, 0)[0]
    with pytest.raises(InputError, match="1 for the event"):
        SplineLogistic().fit(X, pd.DataFrame({"status": ["died", "survived"] * 20}))
