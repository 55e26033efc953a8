import csv
import os
import pickle
import re
import runpy
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.errors import InputError
from lib.notes.labs import Lab, LabReader

READER = LabReader()
SHORT = {"cr": "creatinine", "hb": "haemoglobin", "ef": "ejection_fraction"}
with Path(__file__).with_name("lab_phrases.csv").open(encoding="utf-8", newline="") as file:
    PHRASES = [tuple(row) for row in csv.reader(file)][1:]

RESULTS = [
    # Names and units
    ("Cr1.2 BUN24 EF55%", "cr=1.2;bun=24;ef=55"),
    ("Creat. 1.2, Hgb. 11", "cr=1.2;hb=11"),
    ("Creatinine, Serum 1.4H mg/dL", "cr=1.4"),
    ("creatinine 1.2 milligrams per deciliter", "cr=1.2"),
    ("Creatinine (μmol/L): 25", "cr=0.283"),
    ("creatinine 1,020 umol/L", "cr=11.54"),
    ("creatinine 132, Hb 118, urea 9", "cr=1.49;hb=11.8;bun=25.2"),
    ("blood urea 30 mg/dl", "bun=14"),
    ("hemoglobin 14.8 g percent, Hb 8 mmol/L", "hb=14.8;hb=12.9"),
    ("LVEF 0.45", "ef=45"),
    ("with a 35% ejection fraction.", "ef=35"),
    # Ranges, bounds and trends
    ("EF 55–60%", "ef=55;ef=60"),
    ("ejection fraction is normal, estimated at 50% to 55%", "ef=50;ef=55"),
    ("normal EF (55-60%)", "ef=55;ef=60"),
    ("EF 55-60% 3/2021", "ef=55;ef=60"),
    ("LVEF <20%; EF greater than 55 percent", "ef=20;ef=55"),
    ("Cr 1.2->1.5 --> 1.8 → 2.0 > 2.2", "cr=1.2;cr=1.5;cr=1.8;cr=2;cr=2.2"),
    ("Cr 2.1 (baseline 1.2-1.4)", "cr=2.1;cr=1.2;cr=1.4"),
    ("creatinine has ranged between 4 and 4.5 over the past 6 months", "cr=4;cr=4.5"),
    ("Hb fell from 14.1 on 6/8 to 12.9 on 7/19.", "hb=14.1;hb=12.9"),
    ("creatinine rose by 0.3 to 1.5", "cr=1.5"),
    ("Hb dropped by 2 g/dL to 8.1", "hb=8.1"),
    # Words, dates and times in between
    ("EF by Simpson's biplane method is 48%", "ef=48"),
    ("creatinine on March 3, 2020 at 06:30 was 1.8", "cr=1.8"),
    ("Hgb on POD 2 was 8.4", "hb=8.4"),
    ("creatinine 2 days ago was 1.1", "cr=1.1"),
    ("Cr (3/14): 1.8", "cr=1.8"),
    ("H&H on 3/14 was 10/30", "hb=10"),
    ("creatinine, which was 2.2", "cr=2.2"),
    ("Creatinine (enzymatic).....1.1", "cr=1.1"),
    ("her BUN and her serum creatinine are 30 over 1.9", "bun=30;cr=1.9"),
    ("EF 60% and 70% stenosis; creatinine 1.4 and 2+ edema", "ef=60;cr=1.4"),
    ("BUN was 18 May 2020", "bun=18"),
    # Several tests under one heading
    ("H&H 10.2/31", "hb=10.2"),
    ("H/H was stable at 41.7 and 14.6", "hb=14.6"),
    ("Hgb 10.2/31", "hb=10.2"),
    ("hematocrit and hemoglobin of 31% and 10.2 g/dL", "hb=10.2"),
    ("Sodium, potassium, BUN, and creatinine were 140, 4.1, 20, and 1.1", "bun=20;cr=1.1"),
    ("Na/K/BUN/Cr 140/4/20/1.1", "bun=20;cr=1.1"),
    ("BUN/Cr 44/3.1, up from 20/1.1", "bun=44;cr=3.1;bun=20;cr=1.1"),
    ("creatinine/eGFR 1.2/56", "cr=1.2"),
    ("normal potassium, creatinine 1.2, up from 1.0", "cr=1.2;cr=1"),
    ("elevated BUN and creatinine of 2.1", "cr=2.1"),
    ("urea and creatinine 7.5 and 110", "bun=21;cr=1.24"),
    # Tables, and line breaks that became commas
    ("Na\tBUN\tCr\tGlu\n140\t24\t1.2\t99", "bun=24;cr=1.2"),
    ("| Creatinine | 1.9 | 0.6-1.2 | mg/dL |", "cr=1.9"),
    ("Creatinine 0.6 - 1.2 mg/dL 1.9 (H) 1.7 (H)", "cr=1.9;cr=1.7"),
    ("BUN Latest Ref Range: 7 - 20 mg/dL 33 (H)", "bun=33"),
    ("Hemoglobin 9.1 L 13.5 - 17.5 g/dL", "hb=9.1"),
    ("creatinine 1.9, normal range 0.6 to 1.2", "cr=1.9"),
    ("Creatinine:\r\n1.2\r\n2. Anaemia", "cr=1.2"),
    ("CREATININE: , 1.4.,2.  Anemia", "cr=1.4"),
    ("1.  EF 55,2.  Anemia", "ef=55"),
    ("hemoglobin 13.3, 12 bands", "hb=13.3"),
    ("Cr 1.2 Mg 2.0", "cr=1.2"),
    ("BUN 20 and 24 hour urine", "bun=20"),
]
NOT_RESULTS = [
    "HbA1c 7.2, Hgb A1c of 8.1, hemoglobin-A1c 6, glycosylated hemoglobin 9",
    "mean corpuscular hemoglobin 22",
    "hold if creatinine > 2",
    "call if his creatinine rises to 2.5",
    "transfuse for Hb < 7",
    "goal Hgb 8; Hb target 9; keep hemoglobin above 8",
    "Hb low, transfused 2 units",
    "Hb dropped 3 points",
    "creatinine increased 25%",
    "creatinine in the urine was 53",
    "protein/creatinine 0.3",
    "Cr Cl 45, CrCl 45",
    "BUN/Cr 24",
    "Sinemet CR 25/100, Coreg CR 20 daily",
    "RV ejection fraction 40%, gallbladder EF 12%",
    "EF is normal with a gradient of 15",
    "creatinine is normal and digoxin is 1.2",
    "Follow Cr. 2. Hypertension",
    "Monitor creatinine\n3. Diabetes",
    "check BUN on 3/14",
    "creatinine stable on 20 of furosemide",
    "creatinine stable at CKD stage 3",
    "EF 550%",
    "bundle 12, chef 40",
    "",
]


@pytest.mark.parametrize(("text", "expected"), PHRASES + RESULTS + [(t, "") for t in NOT_RESULTS])
def test_phrases(text, expected):
    pairs = [pair.split("=") for pair in expected.split(";") if pair]
    assert [(lab.analyte, lab.standard_value) for lab in READER.read(text)] == [
        (SHORT.get(name, name), pytest.approx(float(value), rel=0.02)) for name, value in pairs
    ]


def test_offsets_are_in_the_original_text():
    assert READER.read("İİ 🙂 creatinine 0,85 mg/dl") == [
        Lab(16, 20, "creatinine", "0,85", "mg/dL", 0.85)
    ]


PIECES = "BUN Cr H&H urea EF Na and a to 1.2 24 0,8 55% 3/14 mg/dL / - , . ( ) İ ٣ ²"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES.split()), st.sampled_from(["", " ", "\n"]))))
def test_any_text_gives_distinct_values_in_order(pieces):
    text = "".join(piece + gap for piece, gap in pieces)
    labs = READER.read(text)
    assert all(text[lab.start : lab.end] == lab.value for lab in labs)
    assert [lab.start for lab in labs] == sorted({lab.start for lab in labs})


def test_simple_clauses_read_as_they_do_token_by_token():
    slow = LabReader()
    slow._simple = re.compile("(?!)")
    for parts in product(
        ["Cr", "Hb", "EF", "BUN/Cr"],
        ["", " ", ": ", " is ", " of"],
        ["1.2", "12", "05", "2019"],
        ["", "%", " mg/dL", " g (L)", "% by echo", "% vs", " g in urine"],
        [
            "",
            ".",
            "... 9",
            ". 9",
            ", 9",
            ", Na 9",
            ", now 9",
            ", May 3 was 9",
            ", g/dL",
            "\n9",
            " rise",
        ],
    ):
        assert READER.read("".join(parts)) == slow.read("".join(parts))


def test_added_names_may_start_with_any_character():
    names = ["25-OH D", "β2m", "креатинин", "créat"]
    reader = LabReader({"other": {"synonyms": names, "unit": "mg/L", "range": [1, 9]}})
    assert [lab.value for lab in reader.read(" 4. ".join([*names, ""]))] == ["4"] * 4


@pytest.mark.parametrize(
    "piece",
    ["1", "999/", " ", "bun ", "creatinine/", "(", "a", "na, ", "[**", "_", "urine: ", "bmp 1/"],
)
def test_long_runs_finish(piece):
    labs = READER.read("BUN " + piece * 30_000 + ". Hb 9")
    assert [lab.value for lab in labs] == ["9"]


def test_a_study_adds_and_extends_analytes():
    reader = LabReader(
        {
            "sodium": {"synonyms": ["Na+"], "unit": "mmol/L", "range": [100, 180]},
            "creatinine": {"synonyms": ["Kreatinin (S)"], "units": {"g/L": 100}},
        }
    )
    labs = pickle.loads(pickle.dumps(reader)).read(
        "Na+ 138, Naa 139, sodium 140, Kreatinin (S) 0.02 g/L, Cr 88 umol/L"
    )
    assert reader.names == [*READER.names, "sodium"]
    assert [round(lab.standard_value) for lab in labs] == [138, 140, 2, 1]
    assert LabReader().read("Kreatinin (S) 2") == []


def test_added_analytes_may_look_like_units_and_years():
    reader = LabReader(
        {
            "magnesium": {"synonyms": ["Mg"], "unit": "mg/dL", "range": [0.5, 6]},
            "BNP": {"unit": "pg/mL", "range": [1, 9000]},
        }
    )
    labs = reader.read("Cr 1.2 mg/dL Mg 2.1 BNP 2010 pg/mL")
    assert [(lab.analyte, lab.value) for lab in labs] == [
        ("creatinine", "1.2"),
        ("magnesium", "2.1"),
        ("BNP", "2010"),
    ]


@pytest.mark.parametrize(
    ("analytes", "message"),
    [
        ({"sodium": ["Na"]}, r"analytes\.sodium: give the analyte a name and keys"),
        ({"sodium": {"unit": "mmol/L"}}, r"analytes\.sodium\.range: a new analyte needs"),
        ({"bun": {"synonym": ["UN"]}}, r"analytes\.bun\.synonym: unknown key"),
        ({"bun": {"synonyms": "UN"}}, r"analytes\.bun\.synonyms: .*list"),
        ({"bun": {"synonyms": ["12"]}}, "at least one letter"),
        ({"bun": {"synonyms": ["cr"]}}, "names both bun and creatinine"),
        ({"bun": {"range": [9, 1]}}, r"\[lowest, highest\]"),
        ({"bun": {"units": {"g/L": 0}}}, "greater than 0"),
        ({"bun": {"units": {"mg/dL": 2}}}, "factor must be 1"),
        ({"bun": {"unit": "mmol/L"}}, "cannot change"),
        ({"bun": {"unitless": {"g/L": [0, 1]}}}, "give its factor"),
    ],
)
def test_mistakes_are_named(analytes, message):
    with pytest.raises(InputError, match=message):
        LabReader(analytes)


@pytest.mark.skipif("RISKBOOK_PUBLIC_DATA" not in os.environ, reason="needs the public data")
def test_real_notes():
    import pandas as pd

    folder = Path(os.environ["RISKBOOK_PUBLIC_DATA"]) / "mtsamples"
    answers = runpy.run_path(Path(__file__).parents[2] / "benchmarks/lab_reader.py")["answers"]
    texts = pd.read_csv(folder / "notes.csv.gz", index_col="id")["text"]
    rows = answers(texts, pd.read_csv(folder / "lab_mentions.csv"), READER)
    right = (rows["read"] == rows["value"]).sum()
    assert right >= 0.95 * max(rows["value"].count(), rows["read"].count())
