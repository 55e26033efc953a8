# The first 48 hours of 8,000 intensive-care stays. Set a develops the models; set b validates them.
#
# Both files are in data/ at github.com/alistairewj/challenge2012, commit
# 79f7b08494f95fa43b20eac3e36f424d5ee78f1d. Then:
#
#   riskbook build examples/physionet2012.yml --data-dir FOLDER
title: Death in hospital after intensive care (PhysioNet 2012)
credit: >-
  Silva, Moody, Scott, Celi and Mark, PhysioNet/Computing in Cardiology Challenge 2012;
  summarised by Alistair Johnson
patient_level: true
registry:
  path: PhysionetChallenge2012-set-a.csv.gz
  external: PhysionetChallenge2012-set-b.csv.gz
  id: recordid
  outcomes:
    - name: In-hospital_death
      label: Death in hospital
      definition: Death before discharge from the hospital
  # The first two give the outcome away. SOFA is a score made from the other columns.
  exclude: [Survival, Length_of_stay, SOFA]
  score: {column: SAPS-I, label: SAPS I, scale: points}
  missing: [-1]
  # include: {CSRU: 1}  # only the stays in cardiac-surgery recovery
  subgroups: [Gender, Age, CSRU]
  variable_sets:
    On admission: [Age, Gender, Weight, Height, CSRU, CCU, SICU, BUN_first, Creatinine_first,
                   GCS_first, HR_first, HCT_first, Na_first, WBC_first]
  # Risk is predicted at 48 hours, when every variable is known.
  variables:
    Age: {label: Age, unit: years, range: [15, 110]}
    Gender: {type: binary, label: Male}
    Height: {label: Height, unit: cm, range: [120, 230]}
    Weight: {label: Weight, unit: kg, range: [20, 350]}
    CCU: {label: Coronary care unit}
    CSRU: {label: Cardiac-surgery recovery unit}
    SICU: {label: Surgical intensive care unit}
    GCS_first: {label: Glasgow Coma Scale (first), range: [3, 15]}
    GCS_last: {label: Glasgow Coma Scale (last), range: [3, 15]}
    GCS_lowest: {label: Glasgow Coma Scale (lowest), range: [3, 15]}
    GCS_highest: {label: Glasgow Coma Scale (highest), range: [3, 15]}
    GCS_median: {label: Glasgow Coma Scale (median), range: [3, 15]}
    HR_first: {label: Heart rate (first), unit: beats/min, range: [10, 300]}
    HR_last: {label: Heart rate (last), unit: beats/min, range: [10, 300]}
    HR_lowest: {label: Heart rate (lowest), unit: beats/min, range: [10, 300]}
    HR_highest: {label: Heart rate (highest), unit: beats/min, range: [10, 300]}
    HR_median: {label: Heart rate (median), unit: beats/min, range: [10, 300]}
    MAP_first: {label: Mean arterial pressure (first), unit: mmHg, range: [0, 300]}
    MAP_last: {label: Mean arterial pressure (last), unit: mmHg, range: [0, 300]}
    MAP_lowest: {label: Mean arterial pressure (lowest), unit: mmHg, range: [0, 300]}
    MAP_highest: {label: Mean arterial pressure (highest), unit: mmHg, range: [0, 300]}
    MAP_median: {label: Mean arterial pressure (median), unit: mmHg, range: [0, 300]}
    SysABP_first: {label: Systolic pressure (first), unit: mmHg, range: [0, 300]}
    SysABP_last: {label: Systolic pressure (last), unit: mmHg, range: [0, 300]}
    DiasABP_first: {label: Diastolic pressure (first), unit: mmHg, range: [0, 300]}
    DiasABP_last: {label: Diastolic pressure (last), unit: mmHg, range: [0, 300]}
    DiasABP_lowest: {label: Diastolic pressure (lowest), unit: mmHg, range: [0, 300]}
    DiasABP_highest: {label: Diastolic pressure (highest), unit: mmHg, range: [0, 300]}
    DiasABP_median: {label: Diastolic pressure (median), unit: mmHg, range: [0, 300]}
    NIMAP_first: {label: Mean pressure by cuff (first), unit: mmHg, range: [0, 300]}
    NIMAP_last: {label: Mean pressure by cuff (last), unit: mmHg, range: [0, 300]}
    NIMAP_lowest: {label: Mean pressure by cuff (lowest), unit: mmHg, range: [0, 300]}
    NIMAP_highest: {label: Mean pressure by cuff (highest), unit: mmHg, range: [0, 300]}
    NIMAP_median: {label: Mean pressure by cuff (median), unit: mmHg, range: [0, 300]}
    NISysABP_first: {label: Systolic pressure by cuff (first), unit: mmHg, range: [0, 300]}
    NISysABP_last: {label: Systolic pressure by cuff (last), unit: mmHg, range: [0, 300]}
    NISysABP_lowest: {label: Systolic pressure by cuff (lowest), unit: mmHg, range: [0, 300]}
    NISysABP_highest: {label: Systolic pressure by cuff (highest), unit: mmHg, range: [0, 300]}
    NISysABP_median: {label: Systolic pressure by cuff (median), unit: mmHg, range: [0, 300]}
    NIDiasABP_first: {label: Diastolic pressure by cuff (first), unit: mmHg, range: [0, 300]}
    NIDiasABP_last: {label: Diastolic pressure by cuff (last), unit: mmHg, range: [0, 300]}
    NIDiasABP_lowest: {label: Diastolic pressure by cuff (lowest), unit: mmHg, range: [0, 300]}
    NIDiasABP_highest: {label: Diastolic pressure by cuff (highest), unit: mmHg, range: [0, 300]}
    NIDiasABP_median: {label: Diastolic pressure by cuff (median), unit: mmHg, range: [0, 300]}
    RespRate_first: {label: Respiratory rate (first), unit: breaths/min, range: [1, 100]}
    RespRate_last: {label: Respiratory rate (last), unit: breaths/min, range: [1, 100]}
    RespRate_lowest: {label: Respiratory rate (lowest), unit: breaths/min, range: [1, 100]}
    RespRate_highest: {label: Respiratory rate (highest), unit: breaths/min, range: [1, 100]}
    RespRate_median: {label: Respiratory rate (median), unit: breaths/min, range: [1, 100]}
    SaO2_first: {label: Oxygen saturation (first), unit: "%", range: [20, 100], missing: [0]}
    SaO2_last: {label: Oxygen saturation (last), unit: "%", range: [20, 100], missing: [0]}
    SaO2_lowest: {label: Oxygen saturation (lowest), unit: "%", range: [20, 100], missing: [0]}
    SaO2_highest: {label: Oxygen saturation (highest), unit: "%", range: [20, 100], missing: [0]}
    SaO2_median: {label: Oxygen saturation (median), unit: "%", range: [20, 100], missing: [0]}
    Temp_first: {label: Temperature (first), unit: °C, range: [25, 45]}
    Temp_last: {label: Temperature (last), unit: °C, range: [25, 45]}
    Temp_lowest: {label: Temperature (lowest), unit: °C, range: [25, 45]}
    Temp_highest: {label: Temperature (highest), unit: °C, range: [25, 45]}
    Temp_median: {label: Temperature (median), unit: °C, range: [25, 45]}
    Glucose_first: {label: Glucose (first), unit: mg/dL, range: [10, 2000], missing: [0]}
    Glucose_last: {label: Glucose (last), unit: mg/dL, range: [10, 2000], missing: [0]}
    Glucose_lowest: {label: Glucose (lowest), unit: mg/dL, range: [10, 2000], missing: [0]}
    Glucose_highest: {label: Glucose (highest), unit: mg/dL, range: [10, 2000], missing: [0]}
    Glucose_median: {label: Glucose (median), unit: mg/dL, range: [10, 2000], missing: [0]}
    Weight_first: {label: Weight (first), unit: kg, range: [20, 350]}
    Weight_last: {label: Weight (last), unit: kg, range: [20, 350]}
    ALP_first: {label: Alkaline phosphatase (first), unit: U/L, range: [5, 5000]}
    ALP_last: {label: Alkaline phosphatase (last), unit: U/L, range: [5, 5000]}
    ALT_first: {label: Alanine transaminase (first), unit: U/L, range: [1, 20000]}
    ALT_last: {label: Alanine transaminase (last), unit: U/L, range: [1, 20000]}
    AST_first: {label: Aspartate transaminase (first), unit: U/L, range: [1, 40000]}
    AST_last: {label: Aspartate transaminase (last), unit: U/L, range: [1, 40000]}
    Albumin_first: {label: Albumin (first), unit: g/dL, range: [0.5, 7]}
    Albumin_last: {label: Albumin (last), unit: g/dL, range: [0.5, 7]}
    Bilirubin_first: {label: Bilirubin (first), unit: mg/dL, range: [0, 90]}
    Bilirubin_last: {label: Bilirubin (last), unit: mg/dL, range: [0, 90]}
    BUN_first: {label: Urea nitrogen (first), unit: mg/dL, range: [1, 300], missing: [0]}
    BUN_last: {label: Urea nitrogen (last), unit: mg/dL, range: [1, 300], missing: [0]}
    Cholesterol_first: {label: Cholesterol (first), unit: mg/dL, range: [20, 1000]}
    Cholesterol_last: {label: Cholesterol (last), unit: mg/dL, range: [20, 1000]}
    Creatinine_first: {label: Creatinine (first), unit: mg/dL, range: [0.1, 25]}
    Creatinine_last: {label: Creatinine (last), unit: mg/dL, range: [0.1, 25]}
    FiO2_first: {label: Inspired oxygen fraction (first), range: [0.21, 1]}
    FiO2_last: {label: Inspired oxygen fraction (last), range: [0.21, 1]}
    HCO3_first: {label: Bicarbonate (first), unit: mmol/L, range: [2, 60]}
    HCO3_last: {label: Bicarbonate (last), unit: mmol/L, range: [2, 60]}
    HCT_first: {label: Haematocrit (first), unit: "%", range: [5, 75]}
    HCT_last: {label: Haematocrit (last), unit: "%", range: [5, 75]}
    K_first: {label: Potassium (first), unit: mmol/L, range: [1, 12], missing: [0]}
    K_last: {label: Potassium (last), unit: mmol/L, range: [1, 12], missing: [0]}
    Lactate_first: {label: Lactate (first), unit: mmol/L, range: [0.1, 40]}
    Lactate_last: {label: Lactate (last), unit: mmol/L, range: [0.1, 40]}
    Mg_first: {label: Magnesium (first), unit: mg/dL, range: [0.2, 25], missing: [0]}
    Mg_last: {label: Magnesium (last), unit: mg/dL, range: [0.2, 25], missing: [0]}
    Na_first: {label: Sodium (first), unit: mmol/L, range: [90, 190]}
    Na_last: {label: Sodium (last), unit: mmol/L, range: [90, 190]}
    PaCO2_first: {label: Arterial carbon dioxide (first), unit: mmHg, range: [5, 200]}
    PaCO2_last: {label: Arterial carbon dioxide (last), unit: mmHg, range: [5, 200]}
    PaO2_first: {label: Arterial oxygen (first), unit: mmHg, range: [15, 700]}
    PaO2_last: {label: Arterial oxygen (last), unit: mmHg, range: [15, 700]}
    pH_first: {label: Arterial pH (first), range: [6.5, 8]}
    pH_last: {label: Arterial pH (last), range: [6.5, 8]}
    Platelets_first: {label: Platelets (first), unit: 10⁹/L, range: [1, 2500]}
    Platelets_last: {label: Platelets (last), unit: 10⁹/L, range: [1, 2500]}
    TroponinI_first: {label: Troponin I (first), unit: µg/L, range: [0, 100]}
    TroponinI_last: {label: Troponin I (last), unit: µg/L, range: [0, 100]}
    TroponinT_first: {label: Troponin T (first), unit: µg/L, range: [0, 50]}
    TroponinT_last: {label: Troponin T (last), unit: µg/L, range: [0, 50]}
    WBC_first: {label: White cells (first), unit: 10⁹/L, range: [0, 600]}
    WBC_last: {label: White cells (last), unit: 10⁹/L, range: [0, 600]}
    MechVentStartTime: {label: Time from admission to ventilation, unit: minutes, range: [0, 2880], timing: before}
    MechVentDuration: {label: Time on a ventilator, unit: minutes, range: [0, 2880], timing: before}
    MechVentLast8Hour: {label: Ventilated in the last 8 hours, timing: before}
    UrineOutputSum: {label: Urine output (as summarised)}
