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
  score: SAPS-I
  missing: [-1]
  # include: {CSRU: 1}  # only the stays in cardiac-surgery recovery
  subgroups: [Gender, Age, CSRU]
  variable_sets:
    On admission: [Age, Gender, Weight, Height, CSRU, CCU, SICU, BUN_first, Creatinine_first,
                   GCS_first, HR_first, HCT_first, Na_first, WBC_first]
  # Risk is predicted at 48 hours, when every variable is known.
  variables:
    Age: {label: Age, unit: years}
    Gender: {type: binary, label: Male}
    Height: {label: Height, unit: cm, range: [120, 230]}
    Weight: {label: Weight, unit: kg}
    CCU: {label: Coronary care unit}
    CSRU: {label: Cardiac-surgery recovery unit}
    SICU: {label: Surgical intensive care unit}
    GCS_first: {label: Glasgow Coma Scale (first)}
    GCS_last: {label: Glasgow Coma Scale (last)}
    GCS_lowest: {label: Glasgow Coma Scale (lowest)}
    GCS_highest: {label: Glasgow Coma Scale (highest)}
    GCS_median: {label: Glasgow Coma Scale (median)}
    HR_first: {label: Heart rate (first), unit: beats/min, range: [10, 300]}
    HR_last: {label: Heart rate (last), unit: beats/min, range: [10, 300]}
    HR_lowest: {label: Heart rate (lowest), unit: beats/min, range: [10, 300]}
    HR_highest: {label: Heart rate (highest), unit: beats/min, range: [10, 300]}
    HR_median: {label: Heart rate (median), unit: beats/min, range: [10, 300]}
    MAP_first: {label: Mean arterial pressure (first), unit: mmHg, range: [10, 250]}
    MAP_last: {label: Mean arterial pressure (last), unit: mmHg, range: [10, 250]}
    MAP_lowest: {label: Mean arterial pressure (lowest), unit: mmHg, range: [10, 250]}
    MAP_highest: {label: Mean arterial pressure (highest), unit: mmHg, range: [10, 250]}
    MAP_median: {label: Mean arterial pressure (median), unit: mmHg, range: [10, 250]}
    Temp_first: {label: Temperature (first), unit: °C}
    Temp_last: {label: Temperature (last), unit: °C}
    Temp_lowest: {label: Temperature (lowest), unit: °C}
    Temp_highest: {label: Temperature (highest), unit: °C}
    Temp_median: {label: Temperature (median), unit: °C}
    SaO2_first: {label: Oxygen saturation (first), unit: "%", range: [20, 100]}
    SaO2_last: {label: Oxygen saturation (last), unit: "%", range: [20, 100]}
    SaO2_lowest: {label: Oxygen saturation (lowest), unit: "%", range: [20, 100]}
    SaO2_highest: {label: Oxygen saturation (highest), unit: "%", range: [20, 100]}
    SaO2_median: {label: Oxygen saturation (median), unit: "%", range: [20, 100]}
    SysABP_first: {label: Systolic pressure (first), unit: mmHg, range: [20, 300]}
    SysABP_last: {label: Systolic pressure (last), unit: mmHg, range: [20, 300]}
    BUN_first: {label: Urea nitrogen (first), unit: mg/dL}
    BUN_last: {label: Urea nitrogen (last), unit: mg/dL}
    Creatinine_first: {label: Creatinine (first), unit: mg/dL}
    Creatinine_last: {label: Creatinine (last), unit: mg/dL}
    Lactate_first: {label: Lactate (first), unit: mmol/L}
    Lactate_last: {label: Lactate (last), unit: mmol/L}
    Bilirubin_first: {label: Bilirubin (first), unit: mg/dL}
    Bilirubin_last: {label: Bilirubin (last), unit: mg/dL}
    K_first: {label: Potassium (first), unit: mmol/L, range: [1, 12]}
    K_last: {label: Potassium (last), unit: mmol/L, range: [1, 12]}
    HCO3_first: {label: Bicarbonate (first), unit: mmol/L}
    HCO3_last: {label: Bicarbonate (last), unit: mmol/L}
    WBC_first: {label: White cells (first), unit: 10⁹/L}
    WBC_last: {label: White cells (last), unit: 10⁹/L}
    MechVentDuration: {label: Time on a ventilator, unit: minutes}
    MechVentLast8Hour: {label: Ventilated in the last 8 hours}
