"""Reports of results, beside plans and rules in much the same words. All are invented."""

import pytest

from lib.notes.labs import LabReader

READER = LabReader()

NOT_REPORTS = [
    # What is normal, or how a term is defined
    "Normal BUN is less than 20",
    "BUN normal range: 7-20 mg/dL",
    "Ref. intervals: BUN 8-23, creatinine 0.7-1.3",
    "HFmrEF refers to LVEF 41-49%",
    "Hold parameter: creatinine 2.5",
    # Nothing says that it is so
    "Transfuse for Hb 7",
    "Transfuse for <b>Hb 7</b>",
    "pls xfuse for hgb 7",
    "ICD indicated at EF 35%",
    "Dialysis usually starts around BUN 100",
    "Hydrate toward creatinine 1.2",
    "Protocol says Hb 7.5",
    "Our cutoff for contrast is creatinine 1.8",
    "Epoetin is reimbursed from hemoglobin 10",
    "Digoxin accumulates with a creatinine of 2",
    "Resume Eliquis with stable Hgb of 9 x 48h",
    "Confirm Hb 8 prior to pulling the drains",
    "Make sure creatinine is 1.5 before giving dye",
    "Transfuse when her Hb is 7",
    "Get her Hb to 10",
    "Cr has to be 1.5 first",
    "transfuse for\nHb 7",
    "Low threshold to scan, e.g. Hb 7",
    # A condition, or a value that is not the patient's
    "Hold if repeat labs show creatinine 2.0",
    "Suppose EF 25% on the repeat echo, then Impella",
    "People with an EF of 20% often feel tired",
    "Target post-op Hb 8",
    "Keep Hb 8 today",
    # A list under a rule
    "Targets: MAP 65, Hb 8, sats 94",
    "Goals for today - Hgb 8, net negative 1L",
    "Goals:\r\nHb 8",
    "Hold for K 6, Cr 3",
    "Hold for K 6 and Cr 3",
    # The rule comes after the number
    "BUN 100 is an indication for dialysis",
    "Hb 7 or symptomatic: transfuse",
    "Hb 70 = transfuse",
    "Hgb 7.0 g/dL per transfusion guideline",
    "Hgb 10 required for donation of autologous blood",
    "Creatinine 1.5 and up needs prehydration",
    "Creatinine 2.5 prompts a review",
]
REPORTS = {
    # Markup is passed over
    "<p><b>Creatinine 2.2</b>": "2.2",
    "o Creatinine 1.2": "1.2",
    "IMPRESSION LVEF 55%": "55",
    # "With" follows a description
    "s/p CABG with EF 30%": "30",
    "Severe AS with preserved EF of 65%": "65",
    "Presents with creatinine 2.0": "2.0",
    # Nothing governs the name
    "Hold metformin, creatinine 1.9 today": "1.9",
    "Hb 7.1 - transfuse 1 unit": "7.1",
    "Cr 2.1 will hold lasix": "2.1",
    "At goal, Hgb 9": "9",
    "INR 2.1 (goal 2-3), Hb 9": "9",
    "MAP 70 goal 65, Hb 9": "9",
    "On May 9 creatinine 1.4": "1.4",
    "CK 300 U/L Cr 1.4": "1.4",
    "Mean gradient 40 and EF 55%": "55",
    "Index creatinine: 1.0": "1.0",
    "Creatinine 1.2 mg/dL is within normal limits": "1.2",
    "EF is 55% or greater": "55",
    # A verb of reporting, a reason or a finding
    "Bloods this evening reveal creatinine 240": "240",
    "Blood work is significant for a creatinine of 2": "2",
    "Cath deferred due to Cr 2.8 mg/dL": "2.8",
    "Will transfuse as Hb is 7 today": "7",
    "Diabetic nephropathy with serum creatinine 2.2": "2.2",
    "Recommend CABG in this diabetic man with EF 35%": "35",
    # One occasion
    "Transfused for Hb 7": "7",
    "Transfuse for Hb 6.8": "6.8",
    "ICD placed in 2020 for EF 30%": "30",
    "When seen in clinic her creatinine was 1.2": "1.2",
    "Discuss surgery with regard to her EF of 25%": "25",
    "Concern about BUN 75 today": "75",
}


@pytest.mark.parametrize("text", NOT_REPORTS)
def test_plans_and_rules_give_nothing(text):
    assert READER.read(text) == []


@pytest.mark.parametrize(("text", "value"), REPORTS.items())
def test_reports_give_their_value(text, value):
    assert [lab.value for lab in READER.read(text)] == [value]
