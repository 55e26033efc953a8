"""What ward notes, discharge summaries and case reports hold beside results, kind by kind.

A row is a text and its values in standard units. All are invented.
"""

import pytest

from lib.notes.labs import LabReader

READER = LabReader()
SHORT = {"cr": "creatinine", "hb": "haemoglobin", "ef": "ejection_fraction"}

OTHER_FLUIDS = {
    "Monday 07:40AM URINE Hours-RANDOM UreaN-190 Creat-24 Na-35": "",
    "Monday 01:30PM ASCITES Albumin-1.2 Creat-4.4": "",
    "01:30PM PLEURAL TotProt-2.1 Glucose-99\nCreat-1.4 LD(LDH)-120": "",
    "01:30PM OTHER BODY FLUID Creat-9.1": "",
    "07:40AM URINE Creat-24\n08:10AM GLUCOSE-99 UREA N-20 CREAT-1.1": "bun=20;cr=1.1",
    "URINE Creat-24 BLOOD UreaN-20 Creat-1.1": "bun=20;cr=1.1",
    "Urine lytes: Na 20, urea 210, Cr 64. Cr 2.1 today": "cr=2.1",
    "Urine sodium 12 and creatinine 88, serum creatinine 2.3": "cr=2.3",
    "URINE STUDIES:\r\nSodium 20\r\nCreatinine 45\r\n\r\nCreatinine 1.4": "cr=1.4",
    "Urine: Na 20, osm 300\nCr 1.5": "cr=1.5",
    "Pleural fluid was straw-coloured with a creatinine of 12 mg/dL": "",
    "Fluid analysis revealed protein 2.1 g/dL, LDH 90 U/L and creatinine 8.2 mg/dL": "",
    "Paracentesis showed a creatinine of 9.4": "",
    "Creatinine was 14 mg/dL in the drain fluid": "",
    "Creatinine, Ur 45; Ur Creat 8.5; Creatinine (urine) 52; CSF urea 4.1; JP Cr 1.1": "",
    "Urine and serum creatinine were 45 and 1.2": "",
    "Urine output 30 mL/h, creatinine 2.1": "cr=2.1",
    "Cirrhosis with ascites, albumin 2.1, creatinine 2.4": "cr=2.4",
    "Urine culture negative and creatinine 1.2": "cr=1.2",
    "Urine lytes pending, Cr 2.1 from fluid overload": "cr=2.1",
    "Drain: 50 ml, Hb 9.1": "hb=9.1",
    "Cr 2.1 (urine Na 20)": "cr=2.1",
    "Urine notable for Na 20, Cr 45. UNa 20, Cr 95. Pleural effusion creatinine 12": "",
    "Urinalysis showed protein 2+, and creatinine was 1.4, Hb 9.1": "cr=1.4;hb=9.1",
}
OTHER_MEANINGS = {
    "Warm and well perfused, CRT <3 sec.": "",
    "HR 110, CRT 3, lactate 4": "",
    "Pale, CRT was 4, Hb 6.2": "hb=6.2",
    "crt 2s. CRT 2-3. CRT 2.5. Crt 3. CR <2. CR 3 secs. cap refill (CR) 2": "",
    "CRT-D 2019. CRT 98% paced. CRT 50.4 Gy. CRT 312 µm": "",
    "In CR1. Achieved CR 2. CR in 12 of 20. CR after 4 cycles. CR at 3 cycles": "",
    "Toprol CR 25 daily. Verapamil CR 120.": "",
    "Zolpidem CR 12.5, Tegretol Cr 200, madopar cr 125, Paxil-CR 37.5": "",
    "K 4.2 on Coreg CR 20": "",
    "Cr-51 scan. Cr 2-12 intact. Cr 3.1 µg/L. Cho/Cr 2.1. CRE 2 swabs": "",
    "Urea 20 cream at night.": "",
    "Apply urea 10. Urea 40 to both heels. Urea 15 g daily. Urea 20% lotion": "",
    "2nd degree HB 2:1 on ECG.": "",
    "HB 3. Recombivax HB 10. HB vaccine 3 doses. anti-HB 12": "",
    "Hb S 8.1, Hb A 9.5, Hb F 2.1, Hb A2 3.1, hemoglobin A 1 C 7.2": "",
    "Mrs EF is 67. EF 67 yo. EF 40 ml/h. EF-5. LA EF 40%": "",
    "HIDA scan showed no obstruction, with an ejection fraction of 20%": "",
    "The right ventricle is dilated with an EF of 35%": "",
    "Closed with a UR-6 needle. UR 12": "",
    "Normal LV and RV size with EF 55%. RV dilated, LVEF 40%": "ef=55;ef=40",
    "Echo: RV normal, EF 60%": "ef=60",
    "BUN 40, CRT 3": "bun=40;cr=3",
    "CRT 1.42. Crt 1.5. CRT 2 mg/dL. AKI, CRT 2.4": "cr=1.42;cr=1.5;cr=2;cr=2.4",
    "CRT: 2.4. CR was achieved in 12.5. The CR was 45. Bed HB 12": "",
    "Sinemet Cr 1. Triamcinolone 0.1% cr 15. Urea (Carmol) 20. Cr 51 EDTA": "",
    "Co 5.2 and Cr 3.1": "",
    "Cr 3.1, cobalt 5.2": "",
    "Cobalt 5.2, creatinine 1.1": "cr=1.1",
    "CO 5.2, Cr 3.1": "cr=3.1",
    "Metal valve. Na 140, Cr 1.3": "cr=1.3",
    "CR 1.5. Cr 2. baseline cr 2. cr 150": "cr=1.5;cr=2;cr=2;cr=1.7",
    "AKI Cr 250. Anaemia Hb 78. HB 12.5. CHF EF 35": "cr=2.83;hb=7.8;hb=12.5;ef=35",
    "WBC 8 HB 9 PLT 200": "hb=9",
    "chf ef 35. ef 25": "ef=35;ef=25",
    "Requip CR 8. Xanax CR 0.5. Niacin (CR) 500. Coreg CR increased to 40": "",
    "Mild MR. EF 55%. Anaemia Hb 80. Hb 98 microcytic": "ef=55;hb=8;hb=9.8",
}
OTHER_PEOPLE = {
    "Mother's Hb 7.2. Father had a cardiomyopathy, EF 15%. FH: brother (EF 25%)": "",
    "Her uncle needed dialysis when his creatinine reached 8": "",
    "Donor: 34M, EF 60%. Fetal echo showed EF 65%. Cord Hb 15.8": "",
    "Patients with an EF of 30% do worse. Mean EF was 27%. Women: Hb 115-165 g/L": "",
    "Brought in by her husband with chest pain, Hb 9.9": "hb=9.9",
    "Mother on dialysis, Cr 8. Sister awaiting transplant, her creatinine is 6.2": "",
    "Daughter (a possible donor) has creatinine 0.7. Brother, 54, has EF 20%": "",
    "Wife (Ann) reports creatinine was 2.1. Son on the phone, Hb 9.4": "cr=2.1;hb=9.4",
    "Wife reports his Hb was 8.7. Daughter visited, Cr 1.2": "hb=8.7;cr=1.2",
    "Mother of three with Hb 11.9. Discussed with son that her EF is 20%": "hb=11.9;ef=20",
    "Father had CKD; creatinine 1.1. Sister has anaemia but her own Hb is 13": "cr=1.1;hb=13",
}
NOT_YET_OR_NOT_SO = {
    "Will transfuse at Hb 7. Expect the Hb to be 8. Hoping to get the Hb up to 120": "",
    "Discharge once creatinine is below 1.5. No record of a creatinine over 2": "",
    "The trial requires LVEF 40% or lower. Hb >7 goal": "",
    "Hemoglobin 14.1 was entered on the wrong patient": "",
    "Hb at 6. Repeat Cr 1400. Creatinine 12 Jan. Normal EF, 50% left main disease": "",
    "Will transfuse for Hb 6.8. Would avoid NSAIDs given Cr 1.9": "hb=6.8;cr=1.9",
    "Severe dysfunction with EF <20%. Her Hb dropped below 7": "ef=20;hb=7",
    "He came in with hemoglobin less than 5": "hb=5",
}
MASKS = {
    "Creatinine on [**5-12**] was 1.6.": "cr=1.6",
    "Last hemoglobin [**2130-5-12**] 10.9.": "hb=10.9",
    "EF 35% ([**2130-5-12**]), BUN [**10-12**]": "ef=35",
    "Creatinine at [**Hospital1 18**] was 2.2": "cr=2.2",
    **{
        f"Creatinine {mask} 1.6, Hb on {mask} was 9": "cr=1.6;hb=9"
        for mask in [
            *("___", "<DATE>", "[DATE]", "{{DATE_2}}", "[REDACTED]", "**DATE[Jan 5 2010]"),
            *("XX/XX/2019", "5/XX/19", "**/**/****", "DD/MM/YYYY", "2019-XX-XX", "[[DATE 12]]"),
        ]
    },
    "Hgb ___/24": "",
}
CHANGES = {
    "Hemoglobin dropped 3 g/dL since Monday.": "",
    "Hb fell by about 2-3 g/dL. Hb down 2.5. Hb has dropped more than 4 g/dL": "",
    "creatinine rise of 0.3. A drop in haemoglobin of 3 g/dL. Increase in Cr ≥0.3": "",
    "delta creatinine 0.5, ΔCr 0.4, Cr +0.3, change in EF was 10%": "",
    "a 3 g/dL hemoglobin drop. Hb 2 g/dL lower than before. Cr 0.5 above baseline": "",
    "EF improved 10%. Creatinine within 0.3 of baseline. Creatinine 1.5x baseline": "",
    "creatinine rising at 0.5 mg/dL per day": "",
    "Cr 1.8, up 0.4. Hb 9.1 (-2.2)": "cr=1.8;hb=9.1",
    "Hb dropped 3 g/dL to 8.1": "hb=8.1",
    "Hb dropped 10.2 -> 8.1": "hb=10.2;hb=8.1",
    "rise in creatinine to 2.5. Hb trending down 8.1. EF decreased at 35%": "cr=2.5;hb=8.1;ef=35",
    "decreased hemoglobin of 8.1": "hb=8.1",
    "Hb drop (3 g/dL). Cr ↑0.3. Hb ↓ 2. Hb is 2 g/dL lower. Hb fell by a total of 4": "",
}
QUOTIENTS_AND_LIMITS = {
    "Estimated GFR (CKD-EPI creatinine) 43": "",
    "eGFR creatinine: 43. eGFR (CKD-EPI 2021 Cr) was 12.5. GFR, creatinine-based 43": "",
    "clearance of creatinine 45. Cl Cr 45. Creatinine Cl 45": "",
    "Ca/Cr 0.2. protein:creatinine 0.3. BUN:Cr 22.5. BUN to creatinine 22.5": "",
    "albumin 30 mg/g creatinine, 2.5 before": "",
    "eGFR 43, creatinine 1.6. GFR based on creatinine of 1.4": "cr=1.6;cr=1.4",
    "eGFR and creatinine were 43 and 1.6": "cr=1.6",
    "Low GFR with creatinine 2.4": "cr=2.4",
    "creatinine 1.9 (<1.2). Hb 9 (>12). Cr 2.1, normal up to 1.2": "cr=1.9;hb=9;cr=2.1",
    "Transfuse to Hb 8. Avoid in EF <35%. Recheck creatinine in 48h": "",
    "Hb 7.1/22": "hb=7.1",
    "A normal EF is 55-70%. ICD when EF is 35% or less. Recheck Hb at 18. Hb 6 hourly": "",
}
LAYOUTS = {
    "UREA NITROGEN,Blood   47 H   mg/dL   7 - 21   [123]": "bun=47",
    "Creatinine [123] 1.2. Creatinine 01 1.3. Creatinine 123 1.4 mg/dL": "cr=1.2;cr=1.3;cr=1.4",
    "Creatinine\nDate Value Ref Range Status\n05/09/2021 1.73 (H) 0.60 - 1.30 mg/dL Final": (
        "cr=1.73"
    ),
    "BUN\r\nDate Value Ref Range\r\n05/09/2021 31 7 - 20\r\n04/09/2021 22 7 - 20\r\n3 views": (
        "bun=31;bun=22"
    ),
    "Creatinine 05/09/2021 1430 1.2": "cr=1.2",
    "Hb 12 May 2020 9.8. Hb (12 May) 9.7. Hb 12MAY20 9.6": "hb=9.8;hb=9.7;hb=9.6",
    "Hb 2020/05/12 9.5. Hb 23/5 98. Hb on 5-12 was 9.4": "hb=9.5;hb=9.8;hb=9.4",
    "Chemistry gave a creatinine measurement at 1.6 mg/dL.": "cr=1.6",
    "Bloods: 4.1 mmol/L potassium, 31 mg/dL blood urea nitrogen.": "bun=31",
    "Labs: 31 mg/dL BUN, 1.2 mg/dL creatinine and 9.1 g/dL of Hb": "bun=31;cr=1.2;hb=9.1",
    "creatinine 1.2 mg/dL and 21 mg/dL BUN": "cr=1.2;bun=21",
    "Glucose: 110 mg/dL BUN pending. Glucose 110 mg/dL BUN.": "",
}
PANELS = {
    "Bloods: Na 140, K 4.2, Ur 5.1, Creat 78.": "bun=14.3;cr=0.882",
    "Ur 12 Cr 150": "bun=33.6;cr=1.7",
    "urea 30, creatinine 1.1": "bun=14;cr=1.1",
    "Ur/Cr 45/600": "bun=126;cr=6.79",
    "Ur/Cr 5/78": "bun=14;cr=0.882",
    "Na/K/Ur/Cr 140/4.2/5.1/78": "bun=14.3;cr=0.882",
    "U&E 140/4.2/5.1/78": "bun=14.3;cr=0.882",
    "EUC: 140/4.2/101/24/5.1/78": "bun=14.3;cr=0.882",
    "BMP 138/4.4/101/24/32/1.6": "bun=32;cr=1.6",
    "Chem-7 today: 138 / 4.4 / 101 / 24 / 32 / 1.6 / 110": "bun=32;cr=1.6",
    "CBC 8.1>10.2/31<250": "hb=10.2",
    "BMP 138/101/32/4.4/24/1.6. BMP 138/4.4/101/24/32/110. CBC 8.1/31/10.2/250": "",
    "ABG 7.4/40/90/24/2/98": "",
}
KINDS = [
    *(OTHER_FLUIDS, OTHER_MEANINGS, OTHER_PEOPLE, NOT_YET_OR_NOT_SO, MASKS, CHANGES),
    *(QUOTIENTS_AND_LIMITS, LAYOUTS, PANELS),
]


@pytest.mark.parametrize(("text", "expected"), [row for kind in KINDS for row in kind.items()])
def test_ward_notes(text, expected):
    pairs = [pair.split("=") for pair in expected.split(";") if pair]
    labs = READER.read(text)
    assert [(lab.analyte, lab.standard_value) for lab in labs] == [
        (SHORT.get(name, name), pytest.approx(float(value), rel=0.01)) for name, value in pairs
    ]
    assert all(text[lab.start : lab.end] == lab.value for lab in labs)


def test_a_study_may_add_a_test_of_another_fluid():
    reader = LabReader({"urine_sodium": {"unit": "mmol/L", "range": [1, 300]}})
    labs = reader.read("Urine osm 300, urine sodium 20, creatinine 64")
    assert [(lab.analyte, lab.value) for lab in labs] == [("urine_sodium", "20")]
