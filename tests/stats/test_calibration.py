import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit, logit

from lib.stats.calibration import (
    binned_calibration,
    calibration_bins,
    calibration_curve,
    logistic_calibration,
)


def clustered(rows):
    return {"cov_type": "cluster", "cov_kwds": {"groups": rows["patient"]}}


def test_binned_line_ignores_the_size_of_a_bin():
    rows = pd.DataFrame({"risk": [0, 0, 0, 0, 0.5, 0.5, 1], "label": [0, 0, 0, 1, 0, 1, 1]})
    assert calibration_bins(rows).to_dict("list") == {
        "bin": [0, 0.5, 0.9],
        "risk": [0, 0.5, 1],
        "observed": [0.25, 0.5, 1],
        "rows": [4, 2, 1],
    }
    assert binned_calibration(rows).tolist() == pytest.approx([0.75, 7 / 12 - 0.375])


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (3, 3), (-6, 0.2), (0, -1)])
def test_logistic_calibration_matches_statsmodels(simulate, shift, stretch):
    rows = simulate(operations=2)
    score = shift + stretch * logit(rows["risk"])
    ours = logistic_calibration(rows.assign(risk=expit(score)))
    for names, design, offset in [
        (["intercept", "slope"], sm.add_constant(score), None),
        (["in_the_large"], np.ones(len(rows)), score),
    ]:
        fit = sm.GLM(rows["label"], design, sm.families.Binomial(), offset).fit(**clustered(rows))
        for name, value, bounds in zip(names, fit.params, fit.conf_int().values, strict=True):
            assert ours[name] == pytest.approx(value, abs=1e-5)
            margin = ours[f"{name}_upper"] - ours[f"{name}_lower"]
            assert margin == pytest.approx(np.ptp(bounds), rel=0.002)


def test_curve_matches_a_natural_spline_in_statsmodels(simulate):
    rows = simulate(operations=2).assign(score=lambda rows: logit(rows["risk"]))
    low, *inner, high = rows["score"].quantile([0.05, 0.35, 0.65, 0.95])
    formula = f"label ~ 0 + cr(score, knots={inner}, lower_bound={low}, upper_bound={high})"
    fit = smf.glm(formula, rows, family=sm.families.Binomial()).fit(**clustered(rows))
    curve = calibration_curve(rows)
    theirs = fit.get_prediction(pd.DataFrame({"score": logit(curve["risk"])})).summary_frame()
    np.testing.assert_allclose(curve.iloc[:, 1:], theirs.drop(columns="mean_se"), atol=1e-3)


def test_intervals_cover_perfect_calibration_when_refits_share_patients(designs):
    covered = []
    for _ in range(200):
        rows = designs["refits"]()
        line, middle = logistic_calibration(rows), calibration_curve(rows, points=3).iloc[1]
        covered.append(
            [
                line["slope_lower"] < 1 < line["slope_upper"],
                line["in_the_large_lower"] < 0 < line["in_the_large_upper"],
                middle["lower"] < middle["risk"] < middle["upper"],
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.045)


def test_unusable_rows_give_nan(unusable):
    assert binned_calibration(unusable).isna().all()
    assert logistic_calibration(unusable).isna().all()
    assert calibration_curve(unusable)["observed"].isna().all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "risk", [[0.2] * 4, [0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0.2, 1]]
)
def test_constant_or_separating_risks_have_no_slope(risk):
    rows = pd.DataFrame({"patient": range(4), "label": [0, 0, 1, 1], "risk": risk})
    assert np.isnan(logistic_calibration(rows)["slope"])
    assert calibration_curve(rows)["observed"].isna().all()
