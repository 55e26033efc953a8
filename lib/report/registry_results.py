"""What the chapters on the registry paper's models share."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes

from lib.experiments.experiment import Experiment
from lib.report.chapter import PUBLISHED
from lib.report.estimates import with_interval
from lib.report.style import palette

COHORTS = {"external": "External", "later": "Later", "development": "Development"}
PLACES = {
    "external": "in the external cohort",
    "later": "in the later cohort",
    "development": "in cross-validation",
}


def reported_cohort(results: Experiment) -> str:
    """The sternest test that has the headline outcome: external, else later, else development."""
    return next(
        name
        for name in COHORTS
        if name in results.cohorts and results.outcomes[0] in results.cohorts[name].outcomes
    )


def by_outcome_and_cohort(
    results: Experiment, summarise: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    """`summarise` of each outcome's predictions in each cohort, read one outcome at a time."""
    tables = {
        (outcome, cohort): summarise(rows)
        for outcome in results.outcomes
        for cohort, rows in results.predictions(outcome).groupby("cohort", observed=True)
    }
    return pd.concat(tables, names=["outcome", "cohort"])


def with_labels(table: pd.DataFrame, results: Experiment) -> pd.DataFrame:
    """The table with its index, such as its outcomes and cohorts, as a reader should see it."""
    labels = results.cohorts["development"].outcome_labels
    for level, names in {"outcome": labels, "cohort": COHORTS}.items():
        if level in table.index.names:
            table = table.rename(names, level=level)
    return table.rename_axis([name.capitalize() for name in table.index.names])


def published(figure: str) -> pd.Series:
    """The paper's mean (SD) by model, for 30-day mortality in its external cohort."""
    figures = PUBLISHED["registry"][figure].items()
    return pd.Series({model: f"{each['mean']:.2f} ({each['sd']:.2f})" for model, each in figures})


def show_interval(figure: pd.Series) -> str:
    """A result of `auc_interval` as text."""
    return with_interval(figure["auc"], figure["lower"], figure["upper"])


def plot_intervals(aucs: pd.DataFrame, axes: Axes) -> None:
    """Each model's `auc`, `lower` and `upper`, one model to a line, from the top down."""
    colours, lines = list(palette(aucs.index).values()), range(len(aucs))
    axes.hlines(lines, aucs["lower"], aucs["upper"], colors=colours)
    axes.scatter(aucs["auc"], lines, c=colours, zorder=3)
    axes.set(yticks=lines, yticklabels=list(aucs.index), ylim=(len(aucs) - 0.5, -0.5))
