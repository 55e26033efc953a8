import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dcurves import dca
from pytest import approx
from scipy.special import logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from lib.errors import InputError
from lib.saved import load_model
from lib.saved.shift import shifts
from lib.saved.validation import validate
from lib.stats.clinical import net_benefit

SAVED = Path(__file__).parents[1] / "saved"
BOUNDS = ["estimate", "lower", "upper"]


@pytest.fixture(scope="module")
def new(cohort, model_dir):
    """New patients, with the risk of death that `predict` gives them."""
    table = cohort(800, 1, intercept=-0.5, slope=0.7)
    risks = load_model(model_dir).predict(table, tell=print).query("outcome == 'status'")
    return table, (table["status"] == "dead").to_numpy(int), risks["risk"].to_numpy()


def test_the_command_prints_the_measures_as_csv(run, model_dir, new, tmp_path):
    new[0].to_csv(tmp_path / "new.csv", index=False)
    printed = run("riskbook", "validate", model_dir, tmp_path / "new.csv").stdout
    assert printed.startswith("outcome,model,measure,estimate,lower,upper,patients,events\n")
    first = pd.read_csv(io.StringIO(printed)).iloc[0].tolist()
    assert first[:4] == ["status", "model", "auc", approx(roc_auc_score(*new[1:]), abs=1e-6)]


@pytest.mark.parametrize("name", ["model", "score"])
def test_measures_match_scikit_learn_and_statsmodels(validated, new, name):
    table, label, risk = new
    if name == "score":
        has = table["euro"] >= 0
        label, risk = label[has], table["euro"][has].to_numpy() / 100
    found = validated(table)[0].loc["status", name]
    assert found.loc["auc", "estimate"] == approx(roc_auc_score(label, risk))
    assert found.loc["brier", "estimate"] == approx(brier_score_loss(label, risk))
    line = sm.Logit(label, sm.add_constant(logit(risk))).fit(disp=0, cov_type="HC0")
    slope = [line.params[1], *line.conf_int()[1]]
    assert found.loc["calibration_slope", BOUNDS].tolist() == approx(slope, abs=1e-3)
    assert found.loc["observed_over_expected", "estimate"] == approx(label.sum() / risk.sum())
    assert {*zip(found["patients"], found["events"], strict=True)} == {(len(label), label.sum())}


def test_differences_are_paired_over_the_patients_who_have_the_score(validated, new):
    table, label, risk = new
    has = (table["euro"] >= 0).to_numpy()
    label, risk, score = label[has], risk[has], table["euro"][has].to_numpy() / 100
    found = validated(table)[0].loc["status", "model minus score"]
    errors = sm.stats.DescrStatsW((risk - label) ** 2 - (score - label) ** 2)
    assert found.loc["brier", BOUNDS].tolist() == approx(
        [errors.mean, *errors.zconfint_mean()], abs=2e-5
    )
    # DeLong's variance, from every pair of an event and a non-event.
    wins = [np.heaviside(x[label == 1, None] - x[label == 0], 0.5) for x in (risk, score)]
    gaps = wins[0] - wins[1]
    variance = sum(gaps.mean(axis).var(ddof=1) / gaps.shape[1 - axis] for axis in (0, 1))
    expected = gaps.mean() + np.array([0, -1.959964, 1.959964]) * np.sqrt(variance)
    assert found.loc["auc", BOUNDS].tolist() == approx(expected, abs=1e-6)


def test_decision_curves_match_dcurves(model_dir, new):
    table, label, risk = new
    rows, thresholds = validate(load_model(model_dir), table).outcomes["status"], [0.1, 0.2, 0.4]
    theirs = dca(pd.DataFrame({"y": label, "p": risk}), "y", ["p"], thresholds=thresholds)
    expected = theirs.query("model == 'p'")["net_benefit"].tolist()
    assert net_benefit(rows, thresholds)["net_benefit"].tolist() == approx(expected)


def test_a_score_in_points_has_only_an_auc(validated, fitted, new):
    found, _ = validated(new[0], fitted(score="euro"))
    assert found.loc["status"].drop("model").index.tolist() == [
        ("model minus score", "auc"),
        ("score", "auc"),
    ]


def test_a_patient_counted_twice_does_not_narrow_an_interval(validated, new):
    twice = pd.concat([new[0], new[0].assign(id=new[0]["id"] + "b")], ignore_index=True)
    once, again = validated(new[0])[0], validated(twice)[0]
    assert again[[*BOUNDS, "patients"]].to_numpy() == approx(
        once[[*BOUNDS, "patients"]].to_numpy(), abs=1e-3
    )


def test_outcomes_are_read_as_the_study_defined_them(validated, new):
    table = new[0]
    counts = validated(table)[0].xs(("model", "auc"), level=(1, 2))[["patients", "events"]]
    valves, harm = table.query("operation == 'valve'"), table["stroke"] | table["bleed"]
    assert counts.loc["harm"].tolist() == [800, harm.sum()]
    assert counts.loc["leak"].tolist() == [len(valves), valves["leak"].sum()]
    ready_made = table.drop(columns=["stroke", "bleed"]).assign(harm=harm)
    assert validated(ready_made)[0].loc[("harm", "model", "auc"), "events"] == harm.sum()


def test_rows_without_a_risk_or_an_outcome_are_left_out_and_counted(validated, new):
    table = new[0].copy()
    table.loc[:2, ["operation", "status"]] = "transplant", "moved away"
    table.loc[3:7, "status"] = ""
    found, messages = validated(table)
    assert "792 of the 800 rows. Without a risk: 3. With a risk and no outcome: 5." in messages
    pd.testing.assert_frame_equal(found.loc["status"], validated(table[8:])[0].loc["status"])


def test_a_columns_map_gives_the_same_measures(validated, new, tmp_path):
    table = new[0]
    theirs = table.drop(columns=["status", "euro", "urea"]).assign(
        Tod=table["status"].map({"dead": "j", "alive": "n"}),
        Risiko=(table["euro"] / 100).where(table["euro"] >= 0),
        Harnstoff=table["urea"] * 4,
    )
    (tmp_path / "map.yml").write_text(
        "status: {column: Tod, codes: {j: dead, n: alive}}\n"
        "euro: {column: Risiko, factor: 100}\nurea: {column: Harnstoff, factor: 0.25}\n"
    )
    found, _ = validated(theirs, columns=tmp_path / "map.yml")
    pd.testing.assert_frame_equal(found, validated(table)[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.drop(columns=["status", "stroke", "leak"]),
            "(?s)--columns.*status:.*dead for",
        ),
        (lambda t: t.add_prefix("x"), "(?s)--columns.*status:.*euro:.*day:"),
        (lambda t: t.replace({"status": {"dead": "died"}}), "'died'.*needs dead for the event"),
        (lambda t: t.assign(status="", stroke="", leak=""), "no row with a risk has an outcome"),
        (lambda t: t.assign(euro=t["euro"].abs() / 100), "'euro'.*probabilities.*--columns"),
        (lambda t: t.assign(euro=t["euro"].replace(-1, 999)), "'euro' has 999"),
    ],
)
def test_a_table_that_would_mislead_is_refused(validated, new, change, message):
    with pytest.raises(InputError, match=message):
        validated(change(new[0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="bleed"), "Not validated, as there is no column 'bleed': 'harm'"),
        (lambda t: t.drop(columns="euro"), "no column 'euro'"),
        (lambda t: t.drop(columns="mrn"), "each row is taken as another patient"),
        (lambda t: t.assign(status="alive"), "'status': no row has it"),
        (lambda t: t.assign(status=np.where(t["age"] < 60, "dead", "alive")), "lower risks have"),
        (lambda t: t[:30], "counts under 11"),
        (lambda t: t[:1], "no row has it"),
    ],
)
def test_what_limits_the_figures_is_said(validated, new, change, message):
    assert message in validated(change(new[0]))[1]


def test_the_training_table_is_noticed(validated, cohort, new):
    assert "flatter the model" in validated(cohort(3000, 0))[1]
    assert "flatter the model" not in validated(new[0])[1]


def test_a_format_1_model_reads_its_outcomes_as_yes_or_no(validated):
    table = pd.read_csv(SAVED / "study" / "patients.csv")[20:]
    found, messages = validated(table, SAVED / "format-1" / "tfidf-lr")
    assert found.loc[("death", "model", "auc"), "events"] == table["death"].sum()
    assert "yes or 1 for the event" in messages
    with pytest.raises(InputError, match="needs yes or no, or 1 or 0"):
        validated(table.assign(death=table["death"] + 1), SAVED / "format-1" / "tfidf-lr")


def test_only_what_changed_has_shifted(model_dir, cohort):
    def shifted(table):
        changes = shifts(validate(load_model(model_dir), table))
        return changes.query("Moved >= 0.1").set_index(["Variable", "Aspect"])["Now"].to_dict()

    assert shifted(cohort(1000, 2)) == {}
    table = cohort(1000, 2, older=8).drop(columns="urea")
    assert shifted(table.assign(diabetes=(table.index < 4).astype(int))) == {
        ("Age (years)", "Median (quartiles)"): "{1:g} ({0:g} to {2:g})".format(
            *table["age"].quantile([0.25, 0.5, 0.75]).round()
        ),
        ("urea", "Not recorded"): "100%",
        ("diabetes", "Yes"): "<11 patients",
    }


def test_values_taken_for_non_events_are_listed(validated, fitted, new):
    outcomes = [{"name": "status", "positive": "dead"}]
    model = fitted(outcomes=outcomes, exclude=["stroke", "bleed", "leak"])
    table = new[0].assign(status=new[0]["status"].mask(new[0].index < 3, "alive now"))
    assert "not having 'status': 'alive', 'alive now'" in validated(table, model)[1]


def test_copied_rows_are_reported(validated, new):
    table = pd.concat([new[0], new[0][:50].assign(id=range(50))])
    assert "50 rows copied from earlier ones" in validated(table)[1]
    assert "copied" not in validated(new[0])[1]
