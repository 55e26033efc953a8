# Complications of myocardial infarction in 1,700 patients.
#
# The data are in the UCI Machine Learning Repository, doi:10.24432/C53P5M. The publisher's file has
# no header: add the column names from its description, and save it as mi_complications.csv. Then:
#
#   riskbook build examples/mi_complications.yml --data-dir FOLDER
title: Complications of myocardial infarction
credit: Golovenkin et al. 2020, UCI Machine Learning Repository, doi:10.24432/C53P5M
patient_level: true
registry:
  path: mi_complications.csv
  id: ID
  missing: ["?"]
  outcomes:
    - name: LET_IS
      label: Death
      definition: Death from any of the seven recorded causes
      positive: [1, 2, 3, 4, 5, 6, 7]
    - {name: FIBR_PREDS, label: Atrial fibrillation}
    - {name: PREDS_TAH, label: Supraventricular tachycardia}
    - {name: JELUD_TAH, label: Ventricular tachycardia}
    - {name: FIBR_JELUD, label: Ventricular fibrillation}
    - {name: A_V_BLOK, label: Third-degree heart block}
    - {name: OTEK_LANC, label: Pulmonary oedema}
    - {name: RAZRIV, label: Myocardial rupture}
    - {name: DRESSLER, label: Dressler syndrome}
    - {name: ZSN, label: Chronic heart failure}
    - {name: REC_IM, label: Reinfarction}
    - {name: P_IM_STEN, label: Post-infarction angina}
  # Measured on days 1 to 3, by when the outcome may have happened.
  exclude: [R_AB_1_n, R_AB_2_n, R_AB_3_n, NA_R_1_n, NA_R_2_n, NA_R_3_n, NOT_NA_1_n, NOT_NA_2_n, NOT_NA_3_n]
  subgroups: [SEX, AGE]
  variables:
    AGE: {label: Age, unit: years, range: [18, 110]}
    SEX: {type: binary, label: Male}
    INF_ANAM: {label: Previous infarctions, range: [0, 3]}
    FK_STENOK: {label: Angina class in the last year, range: [0, 4]}
    GB: {label: Stage of hypertension, range: [0, 3]}
    STENOK_AN: {label: Years of angina (band), range: [0, 6]}
    DLIT_AG: {label: Years of hypertension (band), range: [0, 7]}
    IBS_NASL: {label: Family history of coronary disease}
    ZSN_A: {type: category, label: Previous heart failure (stage code)}
    endocr_01: {label: Diabetes}
    endocr_02: {label: Obesity}
    # A pressure of 0 is left in: it may record an arrest, not a mistake.
    S_AD_KBRIG: {label: Systolic pressure (emergency team), unit: mmHg, range: [0, 300]}
    D_AD_KBRIG: {label: Diastolic pressure (emergency team), unit: mmHg, range: [0, 200]}
    S_AD_ORIT: {label: Systolic pressure (intensive care), unit: mmHg, range: [0, 300]}
    D_AD_ORIT: {label: Diastolic pressure (intensive care), unit: mmHg, range: [0, 200]}
    O_L_POST: {label: Pulmonary oedema on admission}
    K_SH_POST: {label: Cardiogenic shock on admission}
    MP_TP_POST: {label: Atrial fibrillation on admission}
    ant_im: {label: Anterior infarction (ECG grade), range: [0, 4]}
    lat_im: {label: Lateral infarction (ECG grade), range: [0, 4]}
    inf_im: {label: Inferior infarction (ECG grade), range: [0, 4]}
    post_im: {label: Posterior infarction (ECG grade), range: [0, 4]}
    IM_PG_P: {label: Right ventricular infarction}
    K_BLOOD: {label: Potassium, unit: mmol/L, range: [1, 12]}
    NA_BLOOD: {label: Sodium, unit: mmol/L, range: [100, 190]}
    ALT_BLOOD: {label: Alanine transaminase, range: [0, 10]}
    AST_BLOOD: {label: Aspartate transaminase, range: [0, 10]}
    L_BLOOD: {label: White cells, unit: 10⁹/L, range: [0.5, 100]}
    ROE: {label: Erythrocyte sedimentation rate, unit: mm/h, range: [0, 150]}
    TIME_B_S: {label: Time from onset to hospital (band), range: [1, 9]}
    NITR_S: {label: Intravenous nitrates}
