"""From a study to its cohorts, for `lib.data.checks.require_sound`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort, Dataset
from lib.data.filters import MISSING_FIX, among
from lib.data.names import mask_names
from lib.data.outcomes import non_events, outcome_column
from lib.data.predictors import Reading, read_predictors
from lib.data.problems import Problem, Problems, noting, some
from lib.data.read import read_table
from lib.data.selection import Selection
from lib.data.study import Notes, Registry, Score, Study, Variable
from lib.data.subgroups import grouper
from lib.data.table import Table, column_key
from lib.data.variables import read_column
from lib.errors import InputError


def load_section(
    study: Study, section: Registry | Notes, selections: dict[str, Selection], problems: Problems
) -> Dataset:
    """Adds to `problems`, and reads on where it can. If it adds any, do not use the cohorts."""
    development = selections["development"]
    patients = None if study.patient_level else pd.factorize(development.patients)[0]
    reading = Reading(selections, problems, patients)
    if isinstance(section, Notes):
        _read_notes(study, section, reading)
    else:
        read_predictors(section, reading)
        for cohort, rows in selections.items():
            if not reading.data[cohort] and None not in reading.meanings.values():
                problems.append(_no_predictors(rows.table, cohort))
    scores = _read_scores(section, section.score, reading) if section.score else {}
    groupers = _groupers(section, reading)
    truth = read_table(section.truth, [section.id]) if section.truth else None
    labels = {outcome.name: outcome.label or outcome.name for outcome in section.outcomes}
    cohorts = {}
    for cohort, rows in selections.items():
        table, index = rows.table, pd.RangeIndex(len(rows.table))
        outcomes, components = rows.outcomes(section)
        if outcomes.empty:
            raise InputError(f"{table.path}: the {cohort} cohort has no outcomes. Fill them in.")
        changes = reading.changes[cohort] + [
            (name, "missing code", outcome_column(table, source).missing_codes)
            for name, source in rows.sources.items()
        ]
        groups = {name: group(table) for name, group in groupers.items() if name in table}
        data = reading.data[cohort]
        cohorts[cohort] = Cohort(
            data=pd.DataFrame(data, index, copy=False),
            outcomes=outcomes,
            ids=rows.ids.set_axis(index).rename("id"),
            patients=rows.patients.set_axis(index).rename("patient"),
            variables={name: each for name, each in reading.variables.items() if name in data},
            outcome_labels={name: labels[name] for name in outcomes},
            components=components,
            subgroups=pd.DataFrame(groups, index).dropna(axis=1, how="all"),
            score=scores.get(cohort),
            truth=_true_risks(truth, section.id, rows.ids, list(outcomes)) if truth else None,
            flow=pd.DataFrame(rows.flow, columns=["step", "rows", "patients"]),
            set_missing=pd.DataFrame(
                [change for change in changes if change[2]],
                columns=["variable", "reason", "values"],
            ),
        )
    remarks = reading.remarks + _remarks(section, selections)
    return Dataset(cohorts.pop("development"), cohorts, remarks)


def _no_predictors(table: Table, cohort: str) -> InputError:
    fix = "Map its names under `external_columns`" if cohort == "external" else "Check `exclude`"
    return InputError(f"{table.path} has no predictors for the {cohort} cohort. {fix}.")


def _read_notes(study: Study, section: Notes, reading: Reading) -> None:
    for cohort, rows in reading.selections.items():
        text = rows.table.text(section.text)
        blank = text.str.strip() == ""
        if blank.all():
            raise InputError(
                f"{rows.table.path}, column {section.text!r} is empty in the {cohort} cohort. "
                "Name the column of notes under `text`."
            )
        if blank.any():
            reading.remarks.append(f"Blank notes kept in the {cohort} cohort: {blank.sum():,}.")
        if not study.patient_level:
            text = mask_names(text, study.names)
        reading.data[cohort]["text"] = text.mask(blank, "").array


def _read_scores(section: Registry | Notes, score: Score, reading: Reading) -> dict[str, pd.Series]:
    declared = section.variable(score.column).model_copy(update={"type": "number"})
    if (readable := reading.readable(score.column, declared)) is None:
        return {}
    variable, columns = readable
    scores = {}
    for cohort, column in columns.items():
        values = reading.typed(cohort, column, variable).values
        if not np.isnan(values).all():
            scores[cohort] = pd.Series(values, name=score.column)
            reading.problems += off_scale(score, values[~np.isnan(values)], cohort)
    return scores


def off_scale(score: Score, values: Array, cohort: str) -> list[Problem]:
    top = {"percent": 100, "probability": 1}.get(score.scale)
    if top and (off := np.unique(values[(values < 0) | (values > top)]).tolist()):
        problem = f"has {some(off)}, and a {score.scale} is from 0 to {top}"
        fix = "Correct the score's `scale`, or add a code for not recorded to `missing`"
        return [Problem(None, score.column, problem, fix, cohort=cohort)]
    if top == 100 and len(values) >= 20 and values.max() <= 1:
        problem = "has no risk above 1 per cent, so seems to hold probabilities"
        return [Problem("unit", score.column, problem, "Write `scale: probability`", cohort=cohort)]
    return []


def _groupers(
    section: Registry | Notes, reading: Reading
) -> dict[str, Callable[[Table], pd.Categorical]]:
    table, groupers = reading.selections["development"].table, {}
    for name, cuts in section.subgroups.items():
        with noting(reading.problems):
            if column_key(name) not in reading.meanings:
                reading.readable(name, section.variable(name))
            if declared := reading.meanings[column_key(name)]:
                groupers[name] = grouper(table, name, cuts, declared, reading.patients)
    return groupers


def _true_risks(truth: Table, key: str | None, ids: pd.Series, names: list[str]) -> pd.DataFrame:
    truth.require("truth", names)
    places = pd.Index(truth.ids(key)).get_indexer(ids)
    if (places < 0).any():
        absent = ids.iloc[places.argmin()]
        raise InputError(f"{truth.path} has no row for id {absent!r}. Add it, or remove `truth`.")
    risk = Variable(type="number")
    return pd.DataFrame(
        {name: read_column(truth, name, risk, MISSING_FIX).values[places] for name in names}
    )


def _remarks(section: Registry | Notes, selections: dict[str, Selection]) -> list[str]:
    development, remarks = selections["development"], []
    for table in {rows.table.path: rows.table for rows in selections.values()}.values():
        remarks += [f"{table.path.name}: {remark}" for remark in table.remarks]
        if table.header_row > 1:
            remarks.append(
                f"The header of {table.path.name} is in row {table.header_row}. "
                "The rows above it are ignored."
            )
    for cohort, rows in selections.items():
        for name, source in rows.sources.items():
            if source.positive or source.negative or source.date_recorded:
                values = [some(non_events(rows.table, source), 20), "blank" * source.date_recorded]
                taken = ", ".join(filter(None, values)) or "none"
                remarks.append(f"Not events of {name!r} in the {cohort} cohort: {taken}.")
    for name, source in development.sources.items():
        values = outcome_column(development.table, source).values
        remarks += [
            f"No row has the `positive` value {value!r} of {name!r}."
            for value in source.positive
            if not among(values, [value]).any()
        ]
    if section.patient and (alone := (development.table.column(section.patient).codes < 0).sum()):
        remarks.append(f"Rows with no {section.patient!r}, each taken as one patient: {alone:,}.")
    return remarks
