"""What validation reads from a table beside the predictors: outcomes, score, dates and groups."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.column_map import draft_map
from lib.data.filters import read_dates
from lib.data.load import off_scale
from lib.data.outcomes import non_events, read_outcomes, settle_outcome, source_columns, sources
from lib.data.problems import some
from lib.data.selection import patients_of
from lib.data.study import Outcome, Score, Variable, variable_named
from lib.data.subgroups import grouper
from lib.data.table import Table
from lib.data.variables import read_column
from lib.errors import InputError
from lib.experiments.fitting import as_risk
from lib.saved.card import Card


def other_columns(card: Card) -> dict[str, Variable]:
    """The columns that are read here, with hints for the draft of a columns map."""
    wanted: dict[str, Variable] = {}
    for name in card.outcomes:
        wanted |= _outcome_columns(card, name)
    for section in card.tables:
        if section.score:
            wanted[section.score.column] = Variable(
                label=section.score.label, unit=section.score.scale
            )
        names = filter(None, [section.patient, section.date, *section.subgroups])
        wanted |= {name: Variable() for name in names}
    return wanted | card.variables


def read_labels(card: Card, table: Table, messages: list[str]) -> pd.DataFrame:
    """A column of 1, 0 or NaN for each of the model's outcomes that the table collected."""
    labels: dict[Hashable, pd.Series] = {}
    lacking = []
    for name in card.outcomes:
        for way in _definitions(card, name):
            if all(column in table for column in source_columns(way)):
                _check_values(table, way, messages)
                labels |= dict(read_outcomes(table, way)[0].filter([name]).items())
                break
        else:
            lacking += [each for each in _outcome_columns(card, name) if each not in table]
    lacking = list(dict.fromkeys(lacking))
    if not labels and lacking:
        raise InputError(
            f"{table.path} has no column for an outcome: {some(lacking, 20)}. If they have other "
            "names, fill in this draft, save it as columns.yml, and add --columns columns.yml:\n\n"
            + draft_map(table, other_columns(card)).rstrip()
        )
    if not labels:
        raise InputError(f"{table.path}: no row with a risk has an outcome. Fill them in.")
    if absent := [name for name in card.outcomes if name not in labels]:
        why = f"there is no column {some(lacking, 20)}" if lacking else "no row has a value"
        messages.append(f"{table.path}: Not validated, as {why}: {some(absent, 20)}.")
    if not any(each.outcomes for each in card.tables):
        messages.append(
            "This model is from riskbook 0.2, which did not save how outcomes were coded, or the "
            "study's score, patient and date columns. Each outcome is read from the column of its "
            "name, with yes or 1 for the event. Refit the model to use the others."
        )
    return pd.DataFrame(labels)


def _definitions(card: Card, name: str) -> list[list[Outcome]]:
    """The ways to read an outcome, each with the composites that it builds on. The best is first.

    A ready-made yes/no column stands in for a composite, or a definition that was not saved.
    """
    ways = []
    for section in card.tables:
        needed = {name}
        for outcome in reversed(section.outcomes):
            if outcome.name in needed:
                needed |= set(outcome.any_of)
        if any(outcome.name == name for outcome in section.outcomes):
            ways.append([outcome for outcome in section.outcomes if outcome.name in needed])
    return [*ways, [Outcome(name=name)]]


def _outcome_columns(card: Card, name: str) -> dict[str, Variable]:
    return {column: _coding(each) for column, each in sources(_definitions(card, name)[0]).items()}


def _coding(outcome: Outcome) -> Variable:
    if outcome.date_recorded:
        return Variable(label="the event's date, or blank for none")
    if not outcome.positive:
        return Variable(type="binary")
    others = " or ".join(outcome.negative) or "its plain opposite"
    return Variable(label=f"{' or '.join(outcome.positive)} for the event, and {others} for none")


def _check_values(table: Table, outcomes: list[Outcome], messages: list[str]) -> None:
    """The usual refusal would send the user to a study file, which they may not have."""
    for name, source in sources(outcomes).items():
        _, problem = settle_outcome(table, source)
        if problem:
            value = table.text(name)[problem.row][:40]
            raise InputError(
                f"{table.path}, column {name!r}, row {problem.row}: {value!r} does not say whether "
                f"it happened. The model needs {_coding(source).label or 'yes or no, or 1 or 0'}. "
                "Recode the column, or list its `codes` and `missing` in a file for --columns."
            )
        if source.positive and not source.negative and (others := non_events(table, source)):
            messages.append(f"{table.path}: Taken as not having {name!r}: {some(others, 20)}.")


def read_patients(card: Card, table: Table, ids: pd.Series, messages: list[str]) -> Array:
    """Each row's patient, numbered in the order of their keys, and so not by the file's order."""
    name = next((each.patient for each in card.tables if each.patient), None)
    if name and name not in table:
        messages.append(
            f"{table.path}: There is no column {name!r}, so each row is taken as another patient. "
            "If patients repeat, the intervals are too narrow."
        )
    return pd.factorize(patients_of(table, name, ids.set_axis(table.cells.index)), sort=True)[0]


def read_score(card: Card, table: Table, messages: list[str]) -> tuple[Score | None, Array]:
    """The study's score, as a risk unless it is in points. NaN where a row has none."""
    section = next((each for each in card.tables if each.score), None)
    nothing = None, np.full(len(table), np.nan)
    if not (section and section.score):
        return nothing
    score, declared = section.score, section.score_variable.model_copy(update={"type": "number"})
    if score.column not in table:
        messages.append(f"{table.path}: There is no column {score.column!r}, so no score to beat.")
        return nothing
    values = read_column(table, score.column, declared, ", or leave the cell blank").values
    if np.isnan(values).all():
        messages.append(f"{table.path}: Column {score.column!r} is empty, so no score to beat.")
        return nothing
    for problem in off_scale(score, values[~np.isnan(values)], "external"):
        raise InputError(
            f"{table.path}, column {score.column!r} {problem.problem}. Convert it to a "
            f"{score.scale}, or give its `factor` or `missing` values in a file for --columns."
        )
    return score, as_risk(values, score.scale)


def read_groupings(card: Card, table: Table, messages: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Each row's subgroups, by their labels, and its date. No measure needs them."""
    index, groups = pd.RangeIndex(len(table)), {}
    dates = pd.Series(pd.NaT, index, dtype="datetime64[s]")
    cuts = {name: each for section in card.tables for name, each in section.subgroups.items()}
    date = next((each.date for each in card.tables if each.date), None)
    for name in filter(None, [*cuts, date]):
        try:
            if name not in table:
                raise InputError(f"{table.path} has no column {name!r}.")
            if name in cuts:
                variable = variable_named(card.variables, name)
                group = grouper(table, name, cuts[name], variable, None)
                groups[variable.label or name] = group(table)
            else:
                dates = pd.Series(read_dates(table, name), index)
        except InputError as error:
            messages.append(f"The report goes without {name!r}. {error}")
    return pd.DataFrame(groups, index), dates
