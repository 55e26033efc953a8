"""Keeping small counts out of a saved model, whose stored means and rates would reveal them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.data.checks import rarer_class
from lib.data.cohort import Cohort, Dataset
from lib.data.people import TO_KEEP, people_in
from lib.data.remainder import SET_ASIDE, gives_away, without_few_unscored
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS


def without_small_counts(dataset: Dataset, linked: bool, tell: Callable[[str], None]) -> Cohort:
    """The training rows of a model that will be passed around.

    A `linked` model has two parts, each of which stores the rates of its own rows.
    """
    # As in the book, whose counts could otherwise be taken from the model's.
    cohort = without_few_unscored(dataset).development
    if cohort.set_aside:
        tell(f"{SET_ASIDE}: {', '.join(cohort.set_aside)}.")
    cohort = _without_people(cohort, tell)
    parts = [cohort]
    rows = np.ones(len(cohort), bool)
    if linked:
        cohort = _without_few_unlinked(cohort, tell)
        *_, has_note, rows = sources_of(cohort.data)
        parts = [cohort, cohort.take(has_note), cohort.take(rows)]
    outcomes = cohort.outcomes.drop(columns=_rare_outcomes(parts, tell))
    data, patients = cohort.data.copy(), pd.factorize(cohort.patients)[0]
    lost = []
    for name, variable in cohort.variables.items():
        values = data.loc[rows, name]
        blended = values if variable.type == "number" else _blended(values, patients[rows])
        data.loc[rows, name] = blended
        one_sided = variable.type == "binary" and blended.nunique() < values.nunique()
        if one_sided or len(pd.unique(patients[rows][values.notna()])) < MIN_PATIENTS:
            lost.append(name)
    if lost:
        tell(f"Left out, as fewer than {MIN_PATIENTS} patients differ: {', '.join(lost)}.")
    variables = {name: each for name, each in cohort.variables.items() if name not in lost}
    return replace(cohort, data=data.drop(columns=lost), variables=variables, outcomes=outcomes)


def _without_people(cohort: Cohort, tell: Callable[[str], None]) -> Cohort:
    """A surgeon's weight in the model would set a name beside a rate of death."""
    if people := people_in(cohort):
        tell(f"Left out, as the model would rank people by outcome: {', '.join(people)}. {TO_KEEP}")
    variables = {name: each for name, each in cohort.variables.items() if name not in people}
    return replace(cohort, data=cohort.data.drop(columns=people), variables=variables)


def _without_few_unlinked(cohort: Cohort, tell: Callable[[str], None]) -> Cohort:
    """The whole's rate less a part's would count the events of those who lack that source."""
    *_, has_note, has_variables = sources_of(cohort.data)
    rows = pd.DataFrame({"patient": cohort.patients, "label": cohort.outcomes.iloc[:, 0]})
    for source, has in {"a note": has_note, "variables": has_variables}.items():
        if has.any() and gives_away(rows[~has]):
            tell(
                f"Left out, as the model would reveal a small count: {(~has).sum():,} rows "
                f"without {source}."
            )
            return _without_few_unlinked(cohort.take(has), tell)
    return cohort


def _rare_outcomes(parts: list[Cohort], tell: Callable[[str], None]) -> list[str]:
    names = list(parts[0].outcomes)
    rare = [name for name in names if min(rarer_class(p, name) for p in parts) < MIN_PATIENTS]
    among = " that have a note, or of those that have variables," * (len(parts) > 1)
    problem = (
        f"Fewer than {MIN_PATIENTS} of the patients{among} are with, or without, "
        f"{' and '.join(map(repr, rare))}, and a saved model would reveal how many."
    )
    fix = "Add rows, or put a composite made with `any_of` in its place."
    if rare == names:
        raise InputError(f"{problem} {fix}")
    if rare:
        tell(f"{problem} The model does not predict this. {fix}")
    return rare


def _blended(values: pd.Series, patients: Array) -> pd.Series:
    """With the commonest level in place of one that too few patients have."""
    kinds = pd.factorize(values, use_na_sentinel=False)[0]
    few = pd.Series(patients).groupby(kinds).nunique().to_numpy()[kinds] < MIN_PATIENTS
    few &= values.notna().to_numpy()
    return values.mask(few, values.mode().iloc[0]) if few.any() else values
