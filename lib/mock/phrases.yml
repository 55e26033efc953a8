# What the mock notes are made of. In a phrase, [a|b] is a choice, <1-9> is a random whole number
# and {name} is a fact about the patient. The notes use American spelling and units.

# For each factor in the truth file, the lower-case words that express it. A negated mention
# ("no cirrhosis") uses the same words and contributes nothing.
words:
  bun: [bun, urea]
  creatinine: [creatinine, creat, cr, scr]
  ejection_fraction: [ejection fraction, ef, lvef]
  haemoglobin: [hemoglobin, hgb, hb]
  age: [year-old, yo]
  labs_pending: [pending, awaited, not yet available]
  frailty: [frail, frailty, walker, wheelchair, deconditioned]
  recent_infarct: [nstemi, stemi, myocardial infarction]
  home_oxygen: [home oxygen, home o2]
  cirrhosis: [cirrhosis]
  urgent: [urgent, inpatient]
  emergency: [emergent, emergency]
  shock: [shock]
  redo: [redo, sternotomy]
  heart_failure: [heart failure, chf]
  lung_disease: [copd, emphysema]
  peripheral_vascular_disease: [peripheral vascular disease, pad, claudication]
  past_stroke: [stroke, cva]
  insulin: [insulin]
  female: [female, woman, she, her]
  hypertension: [hypertension, htn]
  high_cholesterol: [hyperlipidemia, hypercholesterolemia, hld]

# A section is a heading and lines. A line is written if its `if` fact is true and its `unless`
# fact is false, and then with the probability `chance`. Lines of a `list` are shuffled and set as
# bullets or run together.
sections:
  - heading: "[CARDIOTHORACIC SURGERY CONSULT|Cardiac Surgery Consultation|CT Surgery Preoperative H&P]"
    lines:
      - say: "[Date of service|Date|Seen] {date} {time}."
      - {chance: 0.7, say: "[Reason for consult|Chief complaint|CC]: [coronary artery disease|evaluation for CABG|chest pain|multivessel CAD]."}

  - heading: "[HISTORY OF PRESENT ILLNESS|HPI|History]"
    lines:
      - say: "[{age}-year-old|This is a {age}-year-old|{age} yo|Pleasant {age}-year-old] {person} [referred|seen|evaluated] for [<2-3>-vessel coronary disease|left main disease|multivessel CAD|surgical revascularization]."
      - say: "{He} [reports|describes|has had] <2-9> [weeks|months] of [exertional chest pressure|chest tightness on stairs|jaw and left arm pain with activity|substernal burning|worsening angina][| relieved by rest|, up to <4-9>/10]."
      - {if: recent_infarct, say: "[Admitted <1-5> days ago with|Ruled in this week for|Presented with] [NSTEMI|an NSTEMI|inferior STEMI|acute myocardial infarction][|, troponin peak <1-19>.<0-9>]."}
      - {unless: recent_infarct, chance: 0.45, say: "[Stress test showed [anterior|inferior|lateral] ischemia|Troponins were negative|No recent myocardial infarction|Coronary calcium score was <400-2200>]."}
      - {if: shock, say: "[Now in cardiogenic shock on dobutamine <3-8> mcg/kg/min|Balloon pump placed for cardiogenic shock|Developed shock in the cath lab and remains on pressors]."}
      - {if: frailty, say: "[{He} is frail and needs help with bathing and dressing|{He} uses a walker and has fallen <2-4> times this year|Mostly in a wheelchair, and frailty is a concern|Family describes {him} as frail and deconditioned]."}
      - {unless: frailty, chance: 0.5, say: "[{He} is independent in daily activities|{He} walks <1-3> miles most days|{He} still does {his} own yard work|Not frail|{He} does not use a cane or walker]."}
      - {chance: 0.7, say: "[Denies|No] [syncope|palpitations|fever], [nausea|melena|chills] or [weight loss|cough|recent illness]."}
      - {chance: 0.9, say: "[The discomfort lasts <2-15> minutes and does not wake {him} at night|Episodes come <2-6> times a week, usually after meals or in cold weather|{He} first put the symptoms down to indigestion and tried antacids without relief|Nitroglycerin helps within <2-5> minutes]."}
      - {chance: 0.9, say: "[Cardiology felt that the anatomy was not suitable for stenting|The films were reviewed at the heart team meeting and surgery was favored|We are asked for an opinion on bypass grafting|History is from the patient, {his} family and the chart]."}

  - heading: "[PAST MEDICAL HISTORY|PMH|Past history]"
    list:
      - say: "[Coronary artery disease|CAD]"
      - {if: hypertension, say: "[Hypertension|HTN|Essential hypertension]"}
      - {if: high_cholesterol, say: "[Hyperlipidemia|HLD|Hypercholesterolemia]"}
      - {if: diabetes, unless: insulin, say: "[Type 2 diabetes|Diabetes mellitus][|, A1c <6-8>.<0-9>]"}
      - {if: insulin, say: "[Diabetes on insulin|Insulin-dependent diabetes][|, A1c <7-10>.<0-9>]"}
      - {unless: diabetes, chance: 0.15, say: "[No diabetes|Not diabetic]"}
      - {if: heart_failure, say: "[Congestive heart failure|CHF|Chronic heart failure]"}
      - {unless: heart_failure, chance: 0.1, say: "No [history of heart failure|CHF]"}
      - {if: lung_disease, say: "[COPD|COPD, on inhalers|Emphysema]"}
      - {unless: lung_disease, chance: 0.08, say: "No [COPD|asthma or COPD]"}
      - {if: home_oxygen, say: "[On home oxygen|Uses home O2][| at <2-4> L| at night]"}
      - {if: peripheral_vascular_disease, say: "[Peripheral vascular disease|PAD|Claudication at <1-3> blocks]"}
      - {if: past_stroke, say: "[Stroke|CVA] <2-12> years ago"}
      - {unless: past_stroke, chance: 0.12, say: "No [prior stroke|history of CVA]"}
      - {if: dialysis, say: "[ESRD on hemodialysis|End-stage renal disease, on dialysis]"}
      - {if: arrhythmia, say: "[Atrial fibrillation|Paroxysmal AF|Atrial flutter]"}
      - {if: cirrhosis, say: "[Cirrhosis|Alcoholic cirrhosis|Hepatitis C with cirrhosis]"}
      - {unless: cirrhosis, chance: 0.03, say: "[Fatty liver without cirrhosis|No cirrhosis]"}
      - {if: redo, say: "[CABG|Heart surgery] by sternotomy <6-20> years ago"}
      - {chance: 0.7, say: "[GERD|Osteoarthritis|Gout|Hypothyroidism|Depression|Low back pain|Glaucoma|Migraine]"}
      - {chance: 0.7, say: "[Appendectomy|Cholecystectomy|Knee replacement|Hernia repair|Cataract surgery] in <1985-2013>"}

  - heading: "[MEDICATIONS|Home medications|Meds]"
    list:
      - {chance: 0.9, say: "[Aspirin|ASA] [81|325] mg daily"}
      - {chance: 0.9, say: "[Metoprolol [25|50] mg BID|Carvedilol [6.25|12.5] mg BID|Metoprolol CR [50|100] mg daily]"}
      - {if: high_cholesterol, chance: 0.9, say: "[Atorvastatin [40|80]|Rosuvastatin [10|20]] mg [nightly|daily]"}
      - {if: hypertension, chance: 0.7, say: "[Lisinopril [10|20]|Amlodipine [5|10]|Losartan [50|100]] mg daily"}
      - {if: insulin, say: "Insulin glargine <10-48> units nightly"}
      - {if: heart_failure, chance: 0.7, say: "Furosemide [20|40|80] mg daily"}
      - {chance: 0.6, say: "[Nitroglycerin 0.4 mg PRN|Pantoprazole 40 mg daily|Vitamin D 1000 units daily|Acetaminophen 650 mg PRN]"}

  - heading: "[SOCIAL AND FAMILY HISTORY|Social history|SH/FH]"
    lines:
      - {if: current_smoker, say: "[Smokes <5-30> cigarettes a day|Current smoker, <15-60> pack-years]."}
      - {if: ever_smoked, unless: current_smoker, say: "[Former smoker|Quit smoking <2-15> years ago]."}
      - {unless: ever_smoked, say: "[Never smoked|No tobacco use]."}
      - {chance: 0.7, say: "Lives [alone|with {his} spouse|with family|near {his} sister]."}
      - {chance: 0.6, say: "[Father|Mother|Brother] had [bypass surgery|coronary stents|cancer] at <48-79>."}
      - {chance: 0.7, say: "[NKDA|Allergic to [penicillin|sulfa|codeine|latex]]."}
      - {chance: 0.8, say: "[Drinks <1-4> beers a week|Rare alcohol|No alcohol], [no recreational drugs|denies drug use]."}
      - {chance: 0.7, say: "[Worked as a|Trained as a] [teacher|truck driver|bookkeeper|welder|cook|mail carrier]."}

  - heading: "[REVIEW OF SYSTEMS|ROS|Systems review]"
    lines:
      - say: "[Negative for|Denies|No] [headache|night sweats|vision change], [dysphagia|abdominal pain|hematuria] or [easy bruising|rash|seizures]."
      - {chance: 0.8, say: "[Positive for|Endorses] [snoring|nocturia x<1-3>|knee stiffness|mild hearing loss|heartburn]."}
      - {chance: 0.8, say: "[A 10-point review is otherwise negative|All other systems reviewed and negative|No problems with anesthesia or bleeding in the past]."}

  - heading: "[PHYSICAL EXAM|Examination|Exam]"
    lines:
      - {unless: shock, say: "BP <104-168>/<56-94>, [HR|pulse] <54-98>, [RR <12-20>, |temp 36.<3-9>, |]SpO2 <92-99>%."}
      - {if: shock, say: "BP <74-92>/<40-58>, HR <102-128>, SpO2 <88-96>%."}
      - {unless: shock, chance: 0.5, say: "[No acute distress|Alert and oriented|Resting comfortably]."}
      - {if: heart_failure, chance: 0.7, say: "[Bibasilar crackles|<1-3>+ ankle edema|Neck veins distended]."}
      - {unless: heart_failure, chance: 0.7, say: "[Lungs clear|Clear to auscultation|No edema]."}
      - {chance: 0.8, say: "[No murmur or rub|Normal S1 and S2|No carotid bruits|Abdomen soft, nontender]."}
      - {chance: 0.6, say: "[No varicose veins|Radial pulses 2+ bilaterally|Leg veins look usable]."}
      - {chance: 0.9, say: "[Sclerae anicteric, mucous membranes moist|Neck supple, trachea midline|Dentition in fair repair|Skin intact, no rash over the chest]."}
      - {chance: 0.7, say: "[Moves all four limbs|Cranial nerves grossly intact|Right wrist access site without hematoma]."}

  - heading: "[LABS|Laboratory data|Recent labs]"
    lines:
      - {if: labs_pending, say: "[Labs are pending|Blood work from the referring hospital is awaited|Chemistry and CBC not yet available]."}
      - {unless: labs_pending, chance: 0.7, say: "[Na|Sodium] <133-144>, [K|potassium] [3.<5-9>|4.<0-9>][|, CO2 <21-29>|, glucose <82-168>]."}
      - say: "{renal_panel}"
      - {if: states_haemoglobin, say: "[Hgb {haemoglobin}{haemoglobin_flag}|HGB {haemoglobin}{haemoglobin_flag}|Hemoglobin {haemoglobin} g/dL|Hemoglobin is {haemoglobin}|Hb {haemoglobin_g_l} g/L][|, WBC <4-11>.<0-9>|, platelets <140-390>]."}
      - {unless: labs_pending, chance: 0.25, say: "[INR 1.<0-2>|ALT <12-44>|Creatine kinase <40-210> U/L|LDL <58-170>|TSH <1-3>.<0-9>]."}

  - heading: "[STUDIES|Imaging|Cardiac workup]"
    lines:
      - say: "[Cath|Catheterization|Angiogram]: [LAD|Proximal LAD|Left main] <6-9>0%, [circumflex|OM1|ramus] <5-9>0%[|, RCA <6-9>0%|, RCA occluded]."
      - {if: states_ejection_fraction, say: "[Echo: EF {ejection_fraction}%|LVEF {ejection_fraction}%|Echo shows an ejection fraction of {ejection_fraction}%|EF is {ejection_fraction}% by echo][|, no significant valve disease|, trace MR]."}
      - {chance: 0.5, say: "[Chest film shows no mass|Aorta measures 3.<0-8> cm|Vein mapping: <3-4>.<0-9> mm at the thigh]."}
      - {chance: 0.8, say: "[ECG|EKG]: QRS <78-112> ms, QTc <395-465> ms[|, nonspecific T wave changes]."}

  - heading: "[ASSESSMENT AND PLAN|Impression and plan|A/P]"
    lines:
      - {if: elective, say: "[Plan|Recommend|Will schedule] elective CABG [x<2-4>|in <1-3> weeks|with LIMA and vein grafts]."}
      - {if: urgent, say: "[Plan|Recommend] [urgent|inpatient] CABG [x<2-4>|this admission|in <1-4> days]."}
      - {if: emergency, say: "[Needs|Proceeding to] [emergent|emergency] CABG [now|tonight|x<2-4>]."}
      - {if: redo, chance: 0.7, say: "[This will be a redo operation|Chest CT to plan redo sternotomy]."}
      - {chance: 0.9, say: "[Risks, benefits and alternatives discussed|Discussed bleeding, infection, stroke and death|Questions answered][, and {he} agrees to proceed|; consent signed]."}
      - {chance: 0.7, say: "[Type and cross <2-4> units|Continue aspirin|NPO before surgery|Recheck creatinine in <1-3> days|Nasal mupirocin BID]."}
      - {chance: 0.9, say: "[Anesthesia to see before surgery|Chlorhexidine wash and antibiotic prophylaxis per protocol|Hold clopidogrel and other blood thinners|Distal targets look adequate for grafting|Cardiac rehabilitation to follow discharge]."}
      - {chance: 0.8, say: "[Thank you for this consultation|Discussed with the referring team|<35-80> minutes spent, over half in counseling]."}

# Entries copied forward from earlier visits. They make a few notes very long and say nothing of risk.
copied_forward:
  heading: "[INTERVAL HISTORY|Earlier encounters|Copied from the chart]"
  lines:
    - say: "{date} {time} [Nursing|Cardiology|Primary care|Pharmacy|Telephone call]: [no new complaints|mild chest discomfort, resolved in <2-15> minutes|slept poorly|medication list reviewed|asked about recovery time|seasonal allergies discussed]."
    - {chance: 0.8, say: "BP <104-168>/<56-94>, HR <54-98>, temp 36.<2-9>, pain <0-4>/10."}
    - {chance: 0.8, say: "[Teaching given on the incentive spirometer|Low salt diet reviewed with the family|Dental clearance requested|Insurance authorization submitted|Influenza vaccine given|Outside records requested by fax]."}
    - {chance: 0.7, say: "[Continue current doses|No changes made|Will follow|Return in <2-8> weeks or sooner if needed]."}

# The usual form, and the others that clinicians write.
labs:
  usual:
    bun: "BUN {bun}.0{bun_flag}"
    creatinine: "[creatinine|Creatinine|CREATININE] [{creatinine}|{creatinine_bare}]{creatinine_flag}"
  other:
    bun: "[BUN: {bun}|BUN={bun}|BUN of {bun}|Blood urea nitrogen {bun} mg/dL|Urea nitrogen was {bun}|Urea {bun_mmol} mmol/L]"
    creatinine: "[Cr {creatinine}|SCr {creatinine}|Serum creat {creatinine}|Creatinine: {creatinine} mg/dL|Creatinine level was {creatinine}|Creatinine {creatinine_umol} µmol/L|Creatinine on {date} was {creatinine}|Creatinine {creatinine} mg/dL (normal 0.6-1.2)]"
  paired: "[BUN/Cr {bun}/{creatinine}|BUN/creatinine: {bun}/{creatinine}|BUN and creatinine are {bun} and {creatinine}|Creatinine and BUN were {creatinine} and {bun}, respectively]"
  earlier: "[Previously|Last month|Outside labs]:"
