title: Tiny <b>test</b> study
mock: true
predict_at: during
models:
  uan-*: {width: 4, rows_per_epoch: 1024, batch_size: 128, epochs: 6}
  uan-distilled: {heads: 1, hidden: 4, teacher_folds: 2, teacher_learning_rate: 0.5}
  xgboost*: {members: 2, rounds: 2, depth: 2}
  "*-mice": {imputer__rounds: 1}
  text*: {embedding_size: 5, heads: 1, filters: 3, hidden_size: 3, epochs: 6, learning_rate: 0.03}
registry:
  path: patients.csv
  id: id
  patient: mrn
  missing: [-1]
  exclude: [note]
  outcomes: [{name: death, label: Death}, {name: aki, label: Kidney injury}]
  variables:
    age: {label: Age, unit: years, range: [18, 105], timing: before}
    creatinine: {label: Creatinine, unit: µmol/L, timing: before}
    male: {label: Male, timing: before}
    operation: {label: Operation, timing: during}
    icu_hours: {timing: after}
  example_patients:
    Older man: {age: 84, male: true, operation: valve, icu_hours: 30}
notes:
  path: patients.csv
  id: id
  patient: mrn
  text: note
  outcome: {name: death, label: Death}
