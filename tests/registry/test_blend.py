import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from lib.errors import InputError
from lib.registry.blend import RegistryBlend, SmallCohortWarning
from lib.registry.distilled import DistilledUAN
from lib.registry.frozen import FrozenNetwork

QUICK = {"folds": 3, "teacher_learning_rate": 0.3, "epochs": 2}


def draw(rows, columns, log_odds, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    truth = expit(log_odds(X.T))
    return pd.DataFrame(X).add_prefix("x"), rng.random(rows) < truth, truth


def test_the_network_gets_the_weight_where_variables_interact():
    X, y, truth = draw(6000, 5, lambda x: -1.5 + 2 * x[0] * x[1])
    model = RegistryBlend(**QUICK).fit(X[:3000], y[:3000])
    assert model.weights_.loc["outcome"].idxmax() == "Network"
    ours, best = (roc_auc_score(y[3000:], r[3000:]) for r in (model.log_odds(X)[:, 0], truth))
    assert ours > best - 0.03
    assert model.attention(X[:5]).shape == (5, 1, 5)


def test_with_few_events_there_is_no_network_and_a_warning():
    X, y, _ = draw(150, 30, lambda x: -2.8 + x[0])
    with pytest.warns(SmallCohortWarning, match="small for its 30 variables"):
        model = RegistryBlend().fit(X, y)
    assert not model.has_attention
    assert model.weights_["Network"].tolist() == [0]
    with pytest.raises(InputError, match="no network"):
        model.attention(X)


@pytest.mark.filterwarnings("ignore::lib.registry.blend.SmallCohortWarning")
def test_held_out_log_odds_do_not_flatter_a_wide_table():
    X, y, _ = draw(2400, 300, lambda x: -1 + x[0])
    model = RegistryBlend(**QUICK).fit(X[:400], y[:400])
    log_odds = model.log_odds(X)[:, 0]
    new = roc_auc_score(y[400:], log_odds[400:])
    assert roc_auc_score(y[:400], log_odds[:400]) > new + 0.1
    assert roc_auc_score(y[:400], model.held_out_log_odds_[:, 0]) == pytest.approx(new, abs=0.06)
    assert (model.attention(X[:1]) > 0).sum() == 150


def test_the_frozen_network_equals_the_one_in_torch(simulate):
    X, y, truth = simulate(500, 0)
    student = DistilledUAN(epochs=1, rows_per_epoch=8192)
    tables = student.distil(X, y.to_numpy(), np.arange(500), np.log(truth / (1 - truth)), 11)
    frozen, new = FrozenNetwork(np.arange(6), **tables), simulate(50, 1)[0].drop(columns="lab")
    rows = student.schema_.read(new)
    np.testing.assert_allclose(frozen.log_odds(rows), student._answer(rows)[0], atol=1e-4)
    np.testing.assert_allclose(frozen.attention(rows), student.attention(new), atol=1e-5)


def test_predicting_loads_neither_torch_nor_xgboost(simulate, tmp_path):
    X, y, _ = simulate(300, 0)
    model = RegistryBlend(network=True, rows_per_epoch=1024, **QUICK).fit(X, y)
    pd.to_pickle((model, X), tmp_path / "fitted")
    script = (
        "import sys, pandas; model, X = pandas.read_pickle(sys.argv[1]); model.predict_risk(X); "
        "model.attention(X); assert not {'torch', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "fitted"], check=True)


def test_intervals_hold_the_true_risk_in_small_studies():
    covered = []
    for seed in range(40):
        weights = np.random.default_rng(seed + 100).normal(size=6) * 0.4
        X, y, truth = draw(450, 6, lambda x, w=weights: -2.5 + w @ x, seed)
        risks = RegistryBlend(network=False).fit(X[:150], y[:150]).predict_risk(X[150:])
        covered.append((risks.lower[:, 0] < truth[150:]) & (truth[150:] < risks.upper[:, 0]))
    assert 0.9 < np.mean(covered) < 0.98
