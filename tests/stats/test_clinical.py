import numpy as np
import pytest
from dcurves import dca
from scipy.optimize import brentq
from scipy.special import ndtr
from sklearn.metrics import log_loss

from lib.stats.clinical import minimum_sample_size, net_benefit


def test_net_benefit_matches_dcurves(simulate):
    rows, thresholds = simulate().round({"risk": 2}), [0.0, 0.05, 0.2, 0.3, 0.5, 0.95]
    theirs = dca(data=rows, outcome="label", modelnames=["risk"], thresholds=thresholds)
    ours = net_benefit(rows, thresholds)
    for column, model in [("net_benefit", "risk"), ("treat_all", "all")]:
        np.testing.assert_allclose(
            ours[column], theirs.loc[theirs["model"] == model, "net_benefit"]
        )


def test_unusable_rows_give_nan(unusable):
    assert net_benefit(unusable, [0.1, 0.2])["net_benefit"].isna().all()


def test_a_percentage_is_not_a_threshold(simulate):
    with pytest.raises(ValueError, match="under 1"):
        net_benefit(simulate(), [5, 10])


def test_the_worked_example_in_the_pmsampsize_manual():
    auc = brentq(lambda auc: minimum_sample_size(0.174, 24, auc)["r_squared"] - 0.288, 0.6, 0.99)
    assert minimum_sample_size(0.174, 24, auc).tolist()[1:] == [623, 662, 221, 662, 116]
    # What pmsampsize gives from an AUC, which it converts by simulation.
    assert minimum_sample_size(0.174, 24, 0.89).tolist()[1:5] == [615, 660, 221, 660]


def test_r_squared_matches_a_simulation_with_that_auc(simulate):
    rows = simulate(200_000)
    gain = log_loss(rows["label"], rows["prevalence"]) - log_loss(rows["label"], rows["risk"])
    r_squared = minimum_sample_size(0.3, 10, ndtr(2**-0.5))["r_squared"]
    assert r_squared == pytest.approx(1 - np.exp(-2 * gain), abs=0.004)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("prevalence", "auc"), [(0, 0.8), (0.1, 0.5), (0.1, 1), (0.1, np.nan)])
def test_no_sample_size_without_a_usable_auc(prevalence, auc):
    assert minimum_sample_size(prevalence, 10, auc).isna().all()
