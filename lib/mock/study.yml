# Every patient in this study is invented. `riskbook mock` writes this file and its tables.
title: Mock cardiac surgery study
seed: 0
mock: true
patient_level: true
predict_at: before

registry:
  path: registry.csv.gz
  external: external.csv.gz
  truth: true_risks.csv.gz
  id: operation_id
  patient: patient_id
  outcomes:
    - name: death_30d
      label: 30-day mortality
      definition: Death from any cause within 30 days of the operation
    - name: icu_readmission
      label: Readmission to ICU
      definition: Return to intensive care during the same admission
    - name: reintubation
      label: Reintubation
      definition: Intubated again after the first extubation
    - name: return_to_theatre
      label: Return to theatre
      definition: A further operation during the same admission
    - name: kidney_injury
      label: Kidney injury
      definition: Acute loss of kidney function after the operation
    - name: new_dialysis
      label: New dialysis
      definition: Dialysis or haemofiltration started after the operation
      include: {dialysis: "no"}
    - name: new_arrhythmia
      label: New arrhythmia
      definition: A new rhythm disturbance that needed treatment
    - name: sternal_infection
      label: Deep sternal wound infection
      definition: Infection of the sternum or mediastinum
  variables:
    age:
      type: number
      label: Age
      unit: years
      range: [18, 105]
      timing: before
      definition: Age on the day of the operation
    male:
      type: binary
      label: Male
      timing: before
      definition: Male sex
    indigenous:
      type: binary
      label: Indigenous
      timing: before
      definition: Identifies as Indigenous
    bmi:
      type: number
      label: BMI
      unit: kg/m²
      range: [12, 70]
      timing: before
      definition: Body mass index
    insurance:
      type: category
      label: Insurance
      levels: [Private, Veterans, Medicare, Self, Overseas, Other]
      timing: before
      definition: Who pays for the admission
    procedure_number:
      type: number
      label: Procedure number
      range: [1, 9]
      timing: before
      definition: Which of the patient's heart operations this is; 1 for the first
    previous_procedure:
      type: binary
      label: Previous cardiac procedure
      timing: before
      definition: Any earlier heart operation or coronary stent
    arrhythmia:
      type: binary
      label: Arrhythmia
      timing: before
      definition: History of atrial or ventricular arrhythmia
    ever_smoked:
      type: binary
      label: Ever smoked
      timing: before
      definition: Has smoked tobacco at any time
    current_smoker:
      type: binary
      label: Current smoker
      timing: before
      definition: Smoked in the month before the operation
    diabetes:
      type: binary
      label: Diabetes
      timing: before
      definition: Diabetes of any type
    diabetes_control:
      type: category
      label: Diabetes control
      levels: [None, Diet, Oral, Insulin]
      timing: before
      definition: Strongest treatment for diabetes; None if untreated or not diabetic
    high_cholesterol:
      type: binary
      label: High cholesterol
      timing: before
      definition: Diagnosed or treated high cholesterol
    hypertension:
      type: binary
      label: Hypertension
      timing: before
      definition: Diagnosed or treated high blood pressure
    cerebrovascular_disease:
      type: category
      label: Cerebrovascular disease
      levels: [None, Coma, Stroke, TIA, Carotid]
      timing: before
      definition: Most serious form of cerebrovascular disease
    peripheral_vascular_disease:
      type: binary
      label: Peripheral vascular disease
      timing: before
      definition: Claudication, or a past operation on the limb arteries or aorta
    lung_disease:
      type: ordered
      label: Lung disease
      levels: [None, Mild, Moderate, Severe]
      timing: before
      definition: Severity of chronic lung disease
    endocarditis:
      type: category
      label: Endocarditis
      levels: [None, Active, Treated]
      timing: before
      definition: Infective endocarditis; Active while still on antibiotics
    heart_failure:
      type: binary
      label: Heart failure
      timing: before
      definition: History of congestive heart failure
    admitted_with_heart_failure:
      type: binary
      label: Admitted with heart failure
      timing: before
      definition: Heart failure during this admission
    nyha_class:
      type: ordered
      label: NYHA class
      levels: [I, II, III, IV]
      timing: before
      definition: New York Heart Association class of breathlessness
    ejection_fraction:
      type: number
      label: Ejection fraction
      unit: "%"
      range: [5, 90]
      timing: before
      definition: Latest left ventricular ejection fraction
    ejection_fraction_band:
      type: ordered
      label: Ejection fraction band
      levels: [">60", "46-60", "30-45", "<30"]
      timing: before
      definition: Ejection fraction in four bands, from normal to severely reduced
    shock:
      type: binary
      label: Shock
      timing: before
      definition: Cardiogenic shock at the time of the operation
    creatinine:
      type: number
      label: Creatinine
      unit: µmol/L
      range: [20, 2000]
      timing: before
      definition: Last serum creatinine before the operation
    egfr:
      type: number
      label: eGFR
      unit: mL/min/1.73 m²
      range: [1, 200]
      timing: before
      definition: Glomerular filtration rate by the 2021 CKD-EPI creatinine equation
    dialysis:
      type: binary
      label: Dialysis
      timing: before
      definition: On dialysis before the operation
    renal_transplant:
      type: binary
      label: Renal transplant
      timing: before
      definition: Has had a kidney transplant
    haemoglobin:
      type: number
      label: Haemoglobin
      unit: g/L
      range: [40, 220]
      timing: before
      definition: Last haemoglobin before the operation
    urgency:
      type: ordered
      label: Urgency
      levels: [Elective, Urgent, Emergency, Salvage]
      timing: before
      definition: How soon the operation was needed
    operation:
      type: category
      label: Operation
      levels: [CABG, Valve, CABG and valve, Other]
      timing: before
      definition: Type of operation; CABG is coronary artery bypass grafting
    aortic_valve:
      type: binary
      label: Aortic valve procedure
      timing: before
      definition: Aortic valve repair or replacement
    mitral_valve:
      type: binary
      label: Mitral valve procedure
      timing: before
      definition: Mitral valve repair or replacement
    tricuspid_valve:
      type: binary
      label: Tricuspid valve procedure
      timing: before
      definition: Tricuspid valve repair or replacement
    pulmonary_valve:
      type: binary
      label: Pulmonary valve procedure
      timing: before
      definition: Pulmonary valve repair or replacement
    cross_clamp_minutes:
      type: number
      label: Cross-clamp time
      unit: min
      range: [5, 600]
      timing: during
      definition: Time with the aorta clamped
    bypass_minutes:
      type: number
      label: Bypass time
      unit: min
      range: [10, 800]
      timing: during
      definition: Time on cardiopulmonary bypass
    lowest_haemoglobin:
      type: number
      label: Lowest haemoglobin
      unit: g/L
      range: [30, 200]
      timing: during
      definition: Lowest haemoglobin during the operation
    icu_hours:
      type: number
      label: ICU stay
      unit: h
      range: [1, 3000]
      timing: after
      definition: Length of the first stay in intensive care
    ventilation_hours:
      type: number
      label: Ventilation time
      unit: h
      range: [1, 2000]
      timing: after
      definition: Time from the operation to the first extubation
    drain_output:
      type: number
      label: Drain output
      unit: mL
      range: [0, 5000]
      timing: after
      definition: Loss from the chest drains in the first 4 hours
  subgroups: [male, age, urgency, operation]
  # The three patients of Fig 2 in Penny-Dimri et al. (2023).
  example_patients:
    Low risk:
      age: 51
      male: true
      bmi: 25.4
      insurance: Private
      arrhythmia: false
      ever_smoked: false
      diabetes: false
      high_cholesterol: false
      hypertension: false
      peripheral_vascular_disease: false
      heart_failure: false
      operation: CABG
      creatinine: 53
      icu_hours: 43
    Baseline risk:
      age: 61
      male: true
      bmi: 21.0
      insurance: Private
      arrhythmia: false
      ever_smoked: false
      diabetes: false
      high_cholesterol: false
      hypertension: false
      peripheral_vascular_disease: false
      heart_failure: true
      operation: CABG
      creatinine: 61.9
      icu_hours: 146
    High risk:
      age: 86
      male: true
      bmi: 23.0
      insurance: Medicare
      arrhythmia: true
      ever_smoked: false
      diabetes: false
      high_cholesterol: false
      hypertension: false
      peripheral_vascular_disease: false
      heart_failure: false
      operation: CABG and valve
      creatinine: 106
      icu_hours: 317

notes:
  path: notes.csv.gz
  truth: note_true_risks.csv.gz
  id: operation_id
  patient: patient_id
  text: note
  outcome:
    name: morbidity_or_death
    label: Major morbidity or death
    definition: >-
      Death, stroke, renal failure, reoperation, deep sternal infection or ventilation for more
      than 24 hours after isolated CABG
    any_of: [death, stroke, renal_failure, reoperation, deep_sternal_infection, prolonged_ventilation]
  subgroups: [sex]
