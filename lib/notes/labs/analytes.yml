# What the lab reader knows. A study file's `analytes` adds entries or extends these.
#
# synonyms  names for the analyte, as plain text; case does not matter
# pairs     names that report this analyte together with one other test
# unit      the standard unit, which `standard_value` and `range` are in
# units     other units, each with the factor that converts it to the standard unit
# range     plausible values; a number outside it is not read
# unitless  the unit of a bare number, by its size; any other is taken to be in the standard unit
# exclude   words just before the name, or between name and number, that make it another test
# forms     names whose numbers are on another scale, with their own units and bare numbers
#
# Some synonyms have other meanings. Write these with the capitals that the lab's name usually has.
# ambiguous    need one sign that they are the lab: a unit, a decimal, a lab beside them, and so on
# unlikely     usually mean something else, and need a unit, a lab's precision or chemistry nearby
#
# other_sites  words earlier in the sentence that make it another organ's measurement
# own_sites    words that bring the sentence back from one of those

bun:
  synonyms: [BUN, B.U.N., urea nitrogen, blood urea nitrogen, urea N, UreaN]
  unit: mg/dL
  units: {mg%: 1, mmol/L: 2.801}
  range: [1, 300]
  exclude: [U, apply, topical, oral, breath, 13C, 14C, reduction]
  ambiguous: [urea, Urea]
  unlikely: [Ur]
  forms:
    # Urea weighs 60.06 g/mol, of which 28.01 are nitrogen.
    - synonyms: [urea, Ur]
      units: {mmol/L: 2.801, mg/dL: 0.4664, mg%: 0.4664, g/L: 46.64}
      unitless: {mmol/L: [0.4, 40], mg/dL: [40, 640]}

creatinine:
  synonyms: [creatinine, creatinines, creatinin, creatnine, creat, crea, Cr, SCr, Cre, Crt]
  unit: mg/dL
  units: {mg%: 1, mg/L: 0.1, µmol/L: 0.011312, µmol: 0.011312, mmol/L: 11.312}
  range: [0.1, 30]
  unitless: {µmol/L: [30, 2600]}
  exclude: [
    U, protein-, protein to, "protein:", albumin-, albumin to, "albumin:", microalbumin to,
    kinase, chromium, Cl,
  ]
  ambiguous: [Cr, SCr, sCr, Scr]
  unlikely: [Crt, Cre]

haemoglobin:
  synonyms: [haemoglobin, hemoglobin, haemoglobins, hemoglobins, Hgb, Hb, Hbg]
  pairs: [H&H, H & H, H/H, H and H, H+H]
  unit: g/dL
  units: {g%: 1, g: 1, g/L: 0.1, mmol/L: 1.611}
  range: [2, 25]
  unitless: {g/L: [45, 250]}
  exclude: [
    A1c, glycated, glycosylated, corpuscular, cell, fetal, foetal, free, reticulocyte,
    carboxy, met, oxy, deoxy, sickle, electrophoresis, anti, degree, vaccine, vaccination, glyco,
    CO, Ret,
  ]
  ambiguous: [Hb]

ejection_fraction:
  synonyms: [ejection fraction, ejection fractions, EF, LVEF, E.F.]
  unit: "%"
  units: {fraction: 100}
  range: [5, 95]
  unitless: {fraction: [0.05, 0.95]}
  exclude: [
    RV, right ventricular, right ventricle, atrial, appendage, LA, RA, gallbladder, GB, Mrs, Dr,
  ]
  ambiguous: [EF]
  other_sites: [
    RV, right ventricle, right ventricular, gallbladder, gall bladder, HIDA, CCK, biliary,
    hepatobiliary, cholescintigraphy, cholecystokinin, sincalide,
  ]
  own_sites: [
    LV, LVEF, left, biventricular, echo, echocardiogram, TTE, TEE, cardiac, heart, CHF,
    cardiomyopathy,
  ]
