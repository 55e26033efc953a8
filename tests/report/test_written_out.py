import csv
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from lib.report.tables import write_csv
from lib.report.written_out import odds_ratios, weights_table
from lib.saved.fit import fit_model


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("ridge"), np.random.default_rng(0), 8000
    table = pd.DataFrame(
        {
            "age": rng.integers(40, 90, rows),
            "creatinine": rng.lognormal(0, 0.3, rows).round(2),
            "shock": rng.integers(0, 2, rows),
            "urgency": rng.choice(["elective", "urgent", "salvage"], rows),
        }
    )
    log_odds = 0.05 * (table["age"] - 90) + table["shock"] + (table["urgency"] == "salvage")
    table["death"] = 1 * (rng.random(rows) < expit(log_odds))
    table["creatinine"] = table["creatinine"].mask(rng.random(rows) < 0.1)
    table.to_csv(folder / "table.csv", index=False)
    (folder / "study.yml").write_text("registry: {path: table.csv, outcomes: [death]}")
    return table, fit_model(folder / "study.yml", folder / "model", "ridge-lr")


def test_spreadsheet_arithmetic_on_the_exported_weights_gives_predicts_risks(fitted, tmp_path):
    table, model = fitted
    write_csv(weights_table(model.estimator), tmp_path / "weights.csv")
    terms = list(csv.DictReader((tmp_path / "weights.csv").read_text("utf-8-sig").splitlines()))

    def multiplier(term, patient):
        value = patient.get(term["Variable"])
        if term["Variable"] == "(intercept)":
            return 1
        if pd.isna(value):
            return term["Value"] == "(blank)"
        if term["Value"] == "(number)":
            lowest, highest = float(term["Lowest"]), float(term["Highest"])
            return sorted([lowest, value, highest])[1] - lowest
        return term["Value"] == value

    patients = table[:300].assign(age=np.linspace(18, 105, 300).round())
    by_hand = [
        1 / (1 + math.exp(-sum(float(term["death"]) * multiplier(term, patient) for term in terms)))
        for patient in patients.to_dict("records")
    ]
    predicted = model.predict(patients, tell=print)["risk"]
    assert patients["creatinine"].isna().any()
    assert by_hand == pytest.approx(predicted.tolist(), abs=1e-5)


def test_with_many_rows_the_odds_ratios_are_those_of_statsmodels(fitted):
    table, model = fitted
    ours = odds_ratios(model.estimator, model.card.variables)
    plain = smf.logit("death ~ I(age / 10) + shock + urgency", table).fit(disp=False)
    theirs = np.exp(plain.conf_int().assign(value=plain.params)[["value", 0, 1]])
    for row, term in {
        ours.loc["age"].index[0]: "I(age / 10)",
        "yes, against no": "shock",
        "salvage, against elective": "urgency[T.salvage]",
    }.items():
        found = ours.xs(row, level="Contrast").iloc[0].tolist()
        assert found == pytest.approx(theirs.loc[term].tolist(), rel=0.04)
