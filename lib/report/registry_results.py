"""What the chapters on the registry paper's models share."""

from collections.abc import Callable, Iterable

import pandas as pd
from matplotlib.axes import Axes

from lib.experiments.experiment import SCORE, Experiment
from lib.report.appraisal import COHORTS
from lib.report.chapter import PUBLISHED
from lib.report.style import palette
from lib.stats.metrics import aucs_by_model
from lib.stats.verdicts import compare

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


def without_score(rows: pd.DataFrame) -> pd.DataFrame:
    """The models' predictions alone. The existing score's may be for fewer patients."""
    return rows[rows["model"] != SCORE]


def called(rows: pd.DataFrame, variant: str) -> pd.DataFrame:
    """The predictions, with each model renamed so that it can be compared with itself."""
    return rows.assign(model=rows["model"].astype(str) + f", {variant}")


def by_outcome_and_cohort(
    results: Experiment,
    summarise: Callable[[pd.DataFrame], pd.DataFrame | None],
    outcomes: Iterable[str] | None = None,
    score: bool = False,
) -> pd.DataFrame:
    """`summarise` of each outcome's predictions in each cohort, read one at a time.

    It is given the existing score's predictions only if `score` is set, and may return None.
    """
    tables, models = {}, [name for name in results.splits if score or name != SCORE]
    for outcome, cohort in _collected(results, outcomes or results.outcomes):
        if (table := summarise(results.predictions(outcome, cohort, models))) is not None:
            tables[outcome, cohort] = table
    return pd.concat(tables, names=["outcome", "cohort"]) if tables else pd.DataFrame()


def by_model(results: Experiment, summarise: Callable[[pd.DataFrame], dict]) -> pd.DataFrame:
    """A row for each outcome, cohort and model, from that model's predictions alone."""
    rows = {
        (outcome, cohort, name): summarise(results.predictions(outcome, cohort, [name]))
        for outcome, cohort in _collected(results, results.outcomes)
        for name in results.splits
        if name != SCORE
    }
    return pd.DataFrame(rows).T.rename_axis(["outcome", "cohort", "model"])


def _collected(results: Experiment, outcomes: Iterable[str]) -> list[tuple[str, str]]:
    """Each outcome, with each cohort that has recorded it."""
    return [
        (outcome, name)
        for outcome in outcomes
        for name, cohort in results.cohorts.items()
        if outcome in cohort.outcomes and cohort.outcomes[outcome].notna().any()
    ]


def compare_with_aucs(
    rows: pd.DataFrame, pairs: Iterable[tuple[str, str]], shared: bool = True
) -> pd.DataFrame:
    """`compare`, after each side's mean AUC in `rows`.

    Its count of patients goes: set beside the cohort's size, that could reveal a small one.
    """
    table, aucs = compare(rows, pairs, shared=shared), aucs_by_model(rows).mean()
    for place, side in enumerate(table.index.names):
        own = aucs.reindex(table.index.get_level_values(side))
        table.insert(place, f"AUC, {side.lower()}", own.to_numpy())
    return table.drop(columns="Patients")


def name_sides(table: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """`compare_with_aucs`'s table, where each pair is two variants of one model."""
    table = table.rename(columns={"AUC, first": f"AUC, {first}", "AUC, second": f"AUC, {second}"})
    table = table.droplevel("Second").rename_axis(index={"First": "Model"})
    return table.rename(lambda name: name.removesuffix(f", {first}"), level="Model")


def with_labels(table: pd.DataFrame, results: Experiment) -> pd.DataFrame:
    """The table with its index, such as its outcomes and cohorts, as a reader should see it."""
    labels = results.cohorts["development"].outcome_labels
    for level, names in {"outcome": labels, "cohort": COHORTS}.items():
        if level in table.index.names:
            table = table.rename(names, level=level)
    return table.rename_axis([name.capitalize() for name in table.index.names])


def published(figure: str) -> pd.DataFrame:
    """The paper's mean and SD by model, for 30-day mortality in its external cohort."""
    table = pd.DataFrame(PUBLISHED["registry"][figure]).T
    return table.rename(columns={"mean": "Published", "sd": "Published SD"})


def shortened(label: str, most: int = 42) -> str:
    """A label that fits on a figure. Some exports put a whole code list in a column's name."""
    return label if len(label) <= most else f"{label[: most - 1]}…"


def plot_estimates(table: pd.DataFrame, column: str, axes: Axes) -> None:
    """Each model's `column` with its " lower" and " upper", one to a line, from the top down."""
    colours, lines = list(palette(table.index).values()), range(len(table))
    axes.hlines(lines, table[f"{column} lower"], table[f"{column} upper"], colors=colours)
    axes.scatter(table[column], lines, c=colours, zorder=3)
    axes.set(xlabel=column, ylim=(len(table) - 0.5, -0.5))
    axes.set_yticks(lines, list(table.index))
