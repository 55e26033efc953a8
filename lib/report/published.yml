# Figures quoted in the two papers' prose. Their tables are not reproduced, so other cells stay blank.
notes:
  source: Del Gaizo et al. 2024, PLOS ONE 19(4), doi:10.1371/journal.pone.0300796, Results
  cohort: {patients: 1738, events: 567, morbidity_only: 515, death_only: 13, both: 39}
  split: {training: 1254, validation: 222, holdout: 261}
  # Mean holdout AUC over 10 splits, with its 95% interval. TextLSTM Basic's looks misprinted.
  auc:
    TextCNN Basic: {auc: 0.788, lower: 0.768, upper: 0.809}
    TextCNN ROOC: {auc: 0.801, lower: 0.788, upper: 0.815}
    TextCNN ScaleNum: {auc: 0.808, lower: 0.785, upper: 0.821}
    TextCNN AttnToNum: {auc: 0.821, lower: 0.806, upper: 0.834}
    TextLSTM Basic: {auc: 0.771, lower: 0.770, upper: 0.791}
    TextLSTM ROOC: {auc: 0.798, lower: 0.783, upper: 0.811}
    TextLSTM ScaleNum: {auc: 0.817, lower: 0.798, upper: 0.829}
    TextLSTM AttnToNum: {auc: 0.825, lower: 0.809, upper: 0.843}
  calibration:
    TextCNN AttnToNum: {slope: 0.930, slope_spread: 0.079, intercept: 0.056, intercept_spread: 0.035}
    TextLSTM AttnToNum: {slope: 1.007, slope_spread: 0.090, intercept: 0.011, intercept_spread: 0.042}
  parameters_after_embedding: {TextCNN: 24553, TextLSTM: 98737}
  p_value: {AttnToNum vs ScaleNum: 0.07}
  correlation_after_attention: {first: BUN 3.4 (L), second: creatinine 3.8 (H), value: -0.876}
  sts_auc: {auc: 0.76, lower: 0.73, upper: 0.79} # which the paper cites from another study
  # Not in the paper: the saved output of directions.ipynb in the authors' repository, at b56af98.
  demonstration_auc: {Basic: 0.703, ScaleNum: 0.709, AttnToNum: 0.815}
registry:
  source: Penny-Dimri et al. 2023, PLOS ONE 18(8), doi:10.1371/journal.pone.0289930, Results
  cohorts:
    full: {rows: 153932, patients: 151078}
    partial: {rows: 149988, patients: 147317}
    external: {rows: 7343, patients: 6748}
  percent:
    arrhythmia: {development: 17.17, external: 52.34}
    ever smoked: {development: 57.35, external: 15.92}
  # 30-day mortality in the external cohort: the mean and SD over refits.
  auc:
    UAN-GVI: {mean: 0.78, sd: 0.01}
    UAN-PN: {mean: 0.78, sd: 0.01}
  high_confidence_auc: # the abstract has 0.81
    UAN-GVI: {mean: 0.82, sd: 0.01}
    UAN-PN: {mean: 0.82, sd: 0.01}
  epistemic_auc: # the text gives both UANs the same figure, and calls PN the better
    UAN-GVI: {mean: 0.63, sd: 0.10}
    UAN-PN: {mean: 0.63, sd: 0.10}
    Bayesian LR + simple: {mean: 0.57, sd: 0.14}
    XGBoost + MICE: {mean: 0.84, sd: 0.08}
  brier_rebalanced:
    XGBoost: {mean: 0.12, sd: 0.07}
    Bayesian LR: {mean: 0.23, sd: 0.01}
  aleatoric_auc: close to or exactly 1.0, for every model
  example_risks_rebalanced: [0.10, 0.50, 0.85] # UAN-PN, for the three patients of Fig 2
