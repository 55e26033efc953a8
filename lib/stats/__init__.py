"""Metrics and tests, as functions of held-out predictions.

`rows` is part of the table of predictions, for one model, cohort and outcome. A figure that the
rows cannot give, such as the AUC of one class, is NaN. Intervals are 95%.
"""

Z_95 = 1.959963984540054
