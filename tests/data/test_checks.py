import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lib.data.checks import require_sound
from lib.data.study import load_study
from lib.data.summary import affordable_terms, summarise
from lib.data.suspects.columns import gives_away
from lib.errors import InputError
from lib.stats.clinical import minimum_sample_size

ROWS = np.arange(300)
NOISE = np.random.default_rng(1).normal(size=300).round(2)
MISTAKES = {
    "copy": ("give_away", lambda f: 1 - f["death"]),
    "number": ("give_away", lambda f: NOISE - 4 * f["death"]),
    "category": ("give_away", lambda f: f["operation"].mask(f["death"] == 1, "Mortuary")),
    "recorded only after death": ("give_away", lambda f: f["age"].where(f["death"] == 1)),
    "middle": ("give_away", lambda f: NOISE + np.where(f["death"], 0, 9 - 18 * (ROWS % 2))),
    "counter": ("identifier", lambda f: ROWS),
    "record number": ("identifier", lambda f: 7_000_000 + 37 * (ROWS // 2)),
    "name": ("identifier", lambda f: [f"Smith-{row // 2}" for row in ROWS]),
    "date": ("date", lambda f: [f"{row % 12 + 1}/2/2024" for row in ROWS]),
    "text": ("free_text", lambda f: [f"Seen on the ward in bed {row}" for row in ROWS]),
}


@pytest.mark.parametrize(("check", "make"), MISTAKES.values(), ids=MISTAKES)
def test_a_bad_predictor_is_refused_until_settled(frame, study_of, check, make):
    frame["x"] = make(frame)
    for keys in ({}, {"accept": {"unit": ["x"]}}, {"accept": {check: ["age"]}}):
        with pytest.raises(InputError, match=rf"table.csv, column 'x'.*\{{{check}: \[x\]\}}"):
            require_sound(study_of(frame, **keys))
    assert "x" in require_sound(study_of(frame, accept={check: "X"}))["registry"].development.data
    assert require_sound(study_of(frame, exclude=["x"]))


def test_the_reported_auc_is_the_share_of_ordered_pairs(frame):
    values, dead = pd.Series(NOISE + 2.6 * frame["death"]).round(1), frame["death"] == 1
    pairs = np.sign(values[dead].to_numpy()[:, None] - values[~dead].to_numpy())
    assert f"{(pairs.mean() + 1) / 2:.3f}" in gives_away("x", values, frame[["death"]]).problem
    assert gives_away("x", NOISE + 1.8 * frame["death"], frame[["death"]]) is None


def test_noise_never_gives_away_a_rare_outcome():
    rng = np.random.default_rng(0)
    outcomes = pd.DataFrame({"death": 1.0 * (np.arange(2000) < 10)})
    for levels in [2, 10, 25, 150, 2000] * 10:
        values = pd.Series(rng.integers(levels, size=2000), dtype=float)
        assert not gives_away("x", values, outcomes)
        assert not gives_away("x", values.astype("category"), outcomes)


@pytest.mark.parametrize("limits", [None, [20, 2000]])
@pytest.mark.parametrize(("factor", "shifted"), [(1 / 88.4, True), (2.2, True), (1.4, False)])
def test_unit_shift(frame, study_of, limits, factor, shifted):
    external = frame.assign(creatinine=frame["creatinine"] * factor)
    keys = {"variables": {"creatinine": {"range": limits}}}
    if shifted:
        with pytest.raises(InputError, match=r"external.csv, column 'creatinine'.*another unit"):
            require_sound(study_of(frame, external, **keys))
        keys["accept"] = {"unit": ["creatinine"]}
    assert require_sound(study_of(frame, external, **keys))


@pytest.mark.parametrize(
    ("events", "accept", "sound"),
    [(10, [], True), (9, [], False), (291, [], False), (5, ["death"], True), (4, ["death"], False)],
)
def test_few_events(frame, study_of, events, accept, sound):
    study = study_of(frame.assign(death=1 * (events > ROWS)), accept={"few_events": accept})
    if sound:
        assert require_sound(study)
    else:
        with pytest.raises(InputError, match="'death' has too few events for 5 folds"):
            require_sound(study)


def test_all_that_is_unsettled_is_listed_at_once(frame, study_of):
    with pytest.raises(InputError, match=r"(?s)'a' looks like.*'b' alone"):
        summarise(study_of(frame.assign(a=ROWS, b=frame["death"])))


def test_unreadable_cells_do_not_hide_other_problems(frame, study_of):
    frame = frame.astype(str)
    frame.loc[:9, "age"] = ["UNK", ">89", *["999"] * 8]
    frame.loc[20, ["death", "id"]] = ["lost", "0001"]
    with pytest.raises(InputError) as caught:
        require_sound(study_of(frame.assign(los=ROWS % 9)))
    for expected in ["'0001' is also", "unknown: [lost]", "los: {timing: after}"]:
        assert expected in str(caught.value)
    assert "age: {missing: [UNK, 999], at_limit: true}" in str(caught.value)


@pytest.mark.parametrize(("rows", "events"), [(1187, 31), (5000, 1000), (100, 50)])
def test_affordable_terms_are_the_most_that_rileys_criteria_allow(rows, events):
    terms = affordable_terms(pd.Series(1.0 * (np.arange(rows) < events)), 0.8)
    assert minimum_sample_size(events / rows, terms + 1, 0.8)["rows"] > rows
    assert terms == 0 or minimum_sample_size(events / rows, terms, 0.8)["rows"] <= rows


def test_the_summary_accounts_for_rows_values_and_timing(frame, study_of):
    variables = {"age": {"range": [45, 100], "timing": "before"}, "male": {"timing": "after"}}
    study = study_of(
        frame, frame.drop(columns="male"), include={"operation": "CABG"}, variables=variables
    )
    kept = frame[frame["operation"] == "CABG"]
    text = " ".join(summarise(study).split())
    for expected in [
        f"Included by operation {len(kept)} {len(kept)} {300 - len(kept)}",
        f"death {kept['death'].sum()} {kept['death'].mean():.1%} 0",
        f"age outside 45 to 100 {(kept['age'] < 45).sum()}",
        "Not collected: male.",
        "known before surgery: creatinine, operation.",
        "`predict_at: before`: male.",
    ]:
        assert expected in text


def test_checking_the_mock_study_imports_nothing_slow():
    script = """
import sys, lib.data.study
assert "pandas" not in sys.modules
import lib.data.summary, lib.data.draft
lib.data.summary.summarise(lib.data.study.load_study())
assert not {"sklearn", "scipy.stats", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(not os.environ.get("RISKBOOK_PUBLIC_DATA"), reason="needs the public data")
@pytest.mark.parametrize(
    ("name", "shape", "events"),
    [
        ("physionet2012", (4000, 114), 554),
        ("mi_complications", (1700, 102), 271),
        ("cardiac", (1187, 23), 31),
        ("mtsamples", (1179, 1), None),
    ],
)
def test_public_examples_are_sound(name, shape, events):
    path = Path(__file__).parents[2] / "examples" / f"{name}.yml"
    study = load_study(path, Path(os.environ["RISKBOOK_PUBLIC_DATA"]) / name)
    (dataset,) = require_sound(study).values()
    assert dataset.development.data.shape == shape
    assert events in (None, dataset.development.outcomes.iloc[:, 0].sum())


def test_development_patients_in_the_external_table_are_refused_until_settled(frame, study_of):
    frame["mrn"] = [f"P{row}" for row in ROWS]
    external = frame.assign(mrn=[f"p{row + 297}" for row in ROWS])
    with pytest.raises(InputError, match=r"external.csv, column 'mrn' .* in 3 of its rows"):
        require_sound(study_of(frame, external, patient="mrn"))
    assert require_sound(study_of(frame, external, patient="mrn", accept={"overlap": "mrn"}))


@pytest.mark.parametrize("patient_level", [False, True])
def test_a_number_that_few_patients_have_is_left_out_and_counted(frame, study_of, patient_level):
    frame["rare"] = np.where(ROWS < 3, NOISE, np.nan)
    cohort = require_sound(study_of(frame, patient_level=patient_level))["registry"].development
    assert ("rare" in cohort.data) == patient_level
    assert cohort.set_missing["values"].sum() == (0 if patient_level else 3)
