# Sample medical transcriptions. This is a real text-classification task, not a surgical outcome.
#
# The notes are in mtsamples.csv, Tara Boyle's "Medical Transcriptions" data set on Kaggle. Save
# them as notes.csv.gz, one row for each distinct note, with the columns id, text and
# cardiopulmonary (1 where the site files the note under Cardiovascular / Pulmonary). Then:
#
#   riskbook build examples/mtsamples.yml --data-dir FOLDER
title: Cardiopulmonary notes among the MTSamples transcriptions
credit: mtsamples.com; collected by Tara Boyle
patient_level: true
notes:
  path: notes.csv.gz
  id: id
  text: text
  outcome:
    name: cardiopulmonary
    label: Cardiopulmonary note
    definition: The site files the note under the cardiovascular and pulmonary specialty
