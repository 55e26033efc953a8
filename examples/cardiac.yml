# 1,187 adults who had elective cardiac surgery on bypass at one centre.
#
# The data are at Mendeley Data, doi:10.17632/2m6yxvr23h.3. This file was written for the copy named
# data.xlsx, misspelt headers and all, at commit f48a01b5f8a4445ad76b05132ae50d816036732c of
# github.com/shreyashkharat/Statistical-Analysis-for-Impact-of-Malnutrition-on-Survival-of-Patients-gone-through-Cardiac-Surgery
# Then:
#
#   riskbook build examples/cardiac.yml --data-dir FOLDER
title: Outcomes of elective cardiac surgery
credit: >-
  Efremov et al., "Malnutrition and outcomes in cardiac surgery", Mendeley Data,
  doi:10.17632/2m6yxvr23h.3
registry:
  path: data.xlsx
  id: Patient_ID
  outcomes:
    - name: In hospital mortality
      label: Death in hospital
      definition: Death before discharge from the hospital
    - name: New_dialisys
      label: New dialysis
      definition: Dialysis started after the operation
    - name: Delirium
      label: Delirium
      definition: Delirium after the operation
    - name: Any postoperative complications
      label: Any complication
      definition: Any complication recorded after the operation
  score: {column: Logistic Euroscore, label: Logistic EuroSCORE, scale: percent}
  subgroups:
    "Gender, 1 male, 2 female":
    "Age, years": [55, 65]
    "Type_of_surgery, 1_CABG, 2_Valve_surgery, 3_CABG and valve surgery, 4_Aortic_surgery":
  # Other outcomes, and what follows from them.
  exclude: [Inotropes, Cardiac_arrhythmia, Bradicardia, New_onset_atrial_fibrillation, Bleeding,
            Readmition to ICU, "Intansive care unit stay, days", "Hospitalisation, days",
            "Survival, days", Death]
  variables:
    "Age, years": {label: Age, unit: years, range: [18, 100], timing: before}
    "Gender, 1 male, 2 female": {label: Sex, levels: {1: Male, 2: Female}, timing: before}
    "Primary pathology, 1_coronary_artery_disease 2_heart_valve_disease":
      label: Primary pathology
      levels: {1: Coronary disease, 2: Valve disease}
      timing: before
    "Primary diagnisis, 1_Coronary_artery_disease, 2_mitral_stenosis, 3_mitral_regurgitation, 4_aortic_stenosis, 5_aortic_regurgitation, 6_tricuspid_regurgitation, 7_pathology_of_aorta, 8_pulmonary_artery":
      label: Primary diagnosis
      levels: {1: Coronary disease, 2: Mitral stenosis, 3: Mitral regurgitation, 4: Aortic stenosis,
               5: Aortic regurgitation, 6: Tricuspid regurgitation, 7: Aortic disease,
               8: Pulmonary artery disease}
      timing: before
    "Type_of_surgery, 1_CABG, 2_Valve_surgery, 3_CABG and valve surgery, 4_Aortic_surgery":
      label: Operation
      levels: {1: CABG, 2: Valve, 3: CABG and valve, 4: Aortic}
      timing: before
    Redo surgery: {label: Redo surgery, timing: before}
    Diabetes: {label: Diabetes, timing: before}
    NYHA class: {label: NYHA class, range: [1, 4], timing: before}
    "Left ventricle ejection fraction, %":
      {label: Ejection fraction, unit: "%", range: [5, 90], timing: before}
    # The range sets a BMI of 0.2 to missing, and the one below it an albumin of 2.
    BMI__kg_m2: {label: BMI, unit: kg/m², range: [10, 70], timing: before}
    "Preop albumine, g/l": {label: Albumin, unit: g/L, range: [10, 70], timing: before}
    "Preop total protein, g/l": {label: Total protein, unit: g/L, range: [30, 120], timing: before}
    "Preop. total lymphocite count, cells/microliters":
      {label: Lymphocytes, unit: cells/µL, range: [100, 50000], timing: before}
    Preop trombocites: {label: Platelets, unit: 10⁹/L, range: [10, 1500], timing: before}
    "C reactive protein, mg/L": {label: C-reactive protein, unit: mg/L, range: [0, 500], timing: before}
    # Five screens for malnutrition. On each, 0 is well nourished.
    SNAQ: {label: Nutrition screen (SNAQ), range: [0, 2], timing: before}
    MUST: {label: Nutrition screen (MUST), range: [0, 2], timing: before}
    MNA: {label: Nutrition screen (MNA), range: [0, 2], timing: before}
    NRS_2002: {label: At nutritional risk (NRS-2002), timing: before}
    SGA_grade: {label: Nutrition screen (SGA), range: [0, 2], timing: before}
    "Cardiopulmonary bypass time, min": {label: Bypass time, unit: min, range: [0, 1000], timing: during}
    "Aortic cross clamp time, min": {label: Cross-clamp time, unit: min, range: [0, 600], timing: during}
    "Ventilation, hours": {label: Ventilation, unit: h, range: [0, 2000], timing: after}
