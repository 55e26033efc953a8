# Invented for the book and the calculator. None is in the mock cohort.
Low risk: |
  HPI: 56-year-old man referred for 3-vessel coronary disease. He reports 4 months of exertional chest pressure. He walks 2 miles most days.
  PMH: Hypertension; Hyperlipidemia; No diabetes.
  Meds: Aspirin 81 mg daily; Atorvastatin 40 mg nightly.
  Exam: BP 128/76, HR 64. Lungs clear.
  Labs: BUN 12.0, creatinine .8. Hgb 14.9.
  Echo: EF 62%.
  A/P: Plan elective CABG x3.
Middle risk: |
  HPI: 69-year-old woman seen for multivessel CAD. Admitted 2 days ago with NSTEMI. She is independent in daily activities.
  PMH: Type 2 diabetes; Hypertension; No prior stroke.
  Meds: Aspirin 81 mg daily; Metoprolol 25 mg BID.
  Exam: BP 142/80, HR 78. No edema.
  Labs: BUN 21.0 (H), creatinine 1.2. Hgb 12.4.
  Echo: EF 48%.
  A/P: Recommend urgent CABG this admission.
High risk: |
  HPI: 78-year-old man evaluated for left main disease. Ruled in this week for NSTEMI. He is frail and uses a walker.
  PMH: Congestive heart failure; COPD; Diabetes on insulin.
  Meds: Insulin glargine 24 units nightly; Furosemide 40 mg daily.
  Exam: BP 108/62, HR 92. Bibasilar crackles.
  Labs: BUN 46.0 (H), creatinine 2.4 (H). Hgb 10.1 (L).
  Echo: EF 30%.
  A/P: Plan urgent CABG x3.
