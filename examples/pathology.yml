# 1,034 surgical pathology reports from The Cancer Genome Atlas, each linked to its patient's age,
# sex and cancer. This is cancer surgery, not cardiac, and the reports were written after it.
#
# Demo/T14_test.csv is at github.com/tatonetti-lab/tnm-stage-classifier, commit
# 6db2e475a3ce64e88a2889172ea08d82082b2228. data/clinical_survival_pancancer_atlas.RData is at
# github.com/GerkeLab/TCGAclinical, commit 8a95a11f763c0f6533b32d6076632db27169e693.
# After `pip install rdata`, this makes the table:
#
#   import pandas as pd, rdata
#   reports = pd.read_csv("T14_test.csv")
#   reports["id"] = reports["patient_filename"].str[:12]
#   reports["t3_or_t4"] = (reports["label"] >= 2).astype(int)
#   atlas = rdata.read_rda("clinical_survival_pancancer_atlas.RData", default_encoding="latin1",
#                          force_default_encoding=True)["dat"]
#   dead, days, age = (pd.to_numeric(atlas[name], errors="coerce").astype(float)
#                      for name in ["OS", "OS.time", "age_at_initial_pathologic_diagnosis"])
#   died = (dead == 1) & (days <= 730)
#   patients = pd.DataFrame({
#       "id": atlas["bcr_patient_barcode"].astype(str),
#       "age": age,
#       "sex": atlas["gender"].str.lower(),
#       "cancer": atlas["acronym"],
#       "death_2y": died.astype("Int64").where(died | (days >= 730)),
#   })
#   table = reports[["id", "text", "t3_or_t4"]].merge(patients, on="id", how="left")
#   table.to_csv("reports.csv.gz", index=False)
#
# Then:
#
#   riskbook build examples/pathology.yml --data-dir FOLDER
title: Death within two years of a cancer's diagnosis (TCGA pathology reports)
credit: >-
  The Cancer Genome Atlas. Text and stage: Kefeli and Tatonetti. Survival: Liu et al. 2018
patient_level: true
registry:
  path: reports.csv.gz
  id: id
  outcomes:
    # For a test of reading, put {name: t3_or_t4, label: Stage T3 or T4} here, and exclude death_2y.
    - &outcome
      name: death_2y
      label: Death within two years
      definition: >-
        Death within 730 days of diagnosis. Patients who were followed for less are left out, which
        overstates the rate
  exclude: [text, t3_or_t4]
  subgroups: [sex, age]
  variables:
    age: {label: Age at diagnosis, unit: years, timing: before}
    sex: {type: category, label: Sex, timing: before}
    cancer: {type: category, label: Cancer type, timing: before}
notes:
  path: reports.csv.gz
  id: id
  text: text
  outcome: *outcome
  subgroups: [sex]
