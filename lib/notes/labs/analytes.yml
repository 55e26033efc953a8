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

bun:
  synonyms: [BUN, B.U.N., urea nitrogen, blood urea nitrogen, urea N, UreaN]
  unit: mg/dL
  units: {mg%: 1, mmol/L: 2.801}
  range: [1, 300]
  exclude: [urine, urinary, fluid, dialysate]
  forms:
    # Urea weighs 60.06 g/mol, of which 28.01 are nitrogen.
    - synonyms: [urea]
      units: {mmol/L: 2.801, mg/dL: 0.4664, mg%: 0.4664, g/L: 46.64}
      unitless: {mmol/L: [0.4, 40], mg/dL: [40, 640]}

creatinine:
  synonyms: [creatinine, creatinines, creatinin, creatnine, creat, crea, Cr, SCr, Cre, Crt]
  unit: mg/dL
  units: {mg%: 1, mg/L: 0.1, µmol/L: 0.011312, µmol: 0.011312, mmol/L: 11.312}
  range: [0.1, 30]
  unitless: {µmol/L: [30, 2600]}
  exclude: [
    urine, urinary, U, fluid, drain, JP, dialysate, peritoneal, pleural, clearance, ratio,
    protein/, protein-, protein to, albumin/, albumin-, albumin to, microalbumin/, microalbumin to,
    # Controlled-release drugs.
    Ambien, Coreg, carvedilol, diltiazem, metoprolol, Norpace, oxycodone, Paxil, paroxetine,
    Sinemet, levodopa, Tegretol, zolpidem,
  ]

haemoglobin:
  synonyms: [haemoglobin, hemoglobin, haemoglobins, hemoglobins, Hgb, Hb, Hbg]
  pairs: [H&H, H & H, H/H, H and H, H+H]
  unit: g/dL
  units: {g%: 1, g: 1, g/L: 0.1, mmol/L: 1.611}
  range: [2, 25]
  unitless: {g/L: [45, 250]}
  exclude: [
    A1c, glycated, glycosylated, corpuscular, cell, fetal, foetal, free, urine, reticulocyte,
    carboxy, met, electrophoresis,
  ]

ejection_fraction:
  synonyms: [ejection fraction, ejection fractions, EF, LVEF, E.F.]
  unit: "%"
  units: {fraction: 100}
  range: [5, 95]
  unitless: {fraction: [0.05, 0.95]}
  exclude: [RV, right ventricular, right ventricle, atrial, gallbladder, gall bladder, GB, HIDA, CCK]
