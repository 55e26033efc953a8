"""Every pair of models, by the registry paper's test and by one that allows for shared patients."""

from itertools import combinations

import pandas as pd

from lib.stats.comparisons import corrected_t_test, holm, paired_test, student_t_test
from lib.stats.metrics import auc_by_split, auc_influence, mean_influence

PAPERS, CORRECTED = "p, paper's test", "p, allowing for shared patients"
COLUMNS = ["First", "Second", "Gap", PAPERS, CORRECTED]


def pairwise(rows: pd.DataFrame, folds: int, mean_of: str | None = None) -> pd.DataFrame:
    """Each pair's gap in AUC, or in the mean of a column, with two Holm-adjusted p-values.

    `rows` are the predictions for one cohort and outcome. The paper's test is Student's, across
    splits. The other is the corrected t-test for internal folds, and otherwise a paired test over
    patients, as `paired_auc_test`. A model for which the figure is undefined is left out.
    """
    figures, influences = {}, {}
    internal = (rows["cohort"] == "development").all()
    for model, own in rows.groupby("model", observed=True):
        by_split = own.groupby("split")[mean_of].mean() if mean_of else auc_by_split(own)
        if by_split.notna().any():
            figures[model] = by_split
            if not internal:
                influences[model] = (
                    mean_influence(own[mean_of], own["patient"])
                    if mean_of
                    else auc_influence(own)[1]
                )
    pairs = []
    for first, second in combinations(figures, 2):
        gap = figures[first].mean() - figures[second].mean()
        if internal:
            sound = corrected_t_test(figures[first] - figures[second], 1 / folds)
        else:
            sound = paired_test(gap, influences[first], influences[second])["p_value"]
        pairs.append((first, second, gap, student_t_test(figures[first], figures[second]), sound))
    table = pd.DataFrame(pairs, columns=COLUMNS)
    return table.assign(**{test: holm(table[test]) for test in (PAPERS, CORRECTED)})


def show_p(p_value: float) -> str:
    """A p-value as text.

    >>> show_p(0.0004), show_p(0.0412)
    ('<0.001', '0.041')
    """
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


FORMATS = {"Gap": "{:+z.3f}", PAPERS: show_p, CORRECTED: show_p}
