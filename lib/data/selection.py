"""Which rows make each cohort, with a count after every exclusion."""

import datetime
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lib.data.read import read_table
from lib.data.table import Table, column_key
from lib.data.values import YES_NO, Array, fold, parse, to_dates
from lib.errors import InputError
from lib.study import Filter, Notes, Outcome, Registry

NOTE_WINDOW_DAYS = 30
MISSING_FIX = ", or add it to `missing` if it means not recorded"


@dataclass(frozen=True)
class Selection:
    """The rows of one table that are still in a cohort."""

    table: Table
    ids: pd.Series
    patients: pd.Series
    flow: tuple[tuple[str, int, int], ...] = ()

    def keep(self, step: str, mask: Array) -> "Selection":
        mask = np.asarray(mask)
        if not mask.any():
            raise InputError(
                f"{self.table.path}: no rows are left at the step {step!r}. "
                "Check the study file against the table."
            )
        patients = self.patients[mask]
        flow = (*self.flow, (step, len(patients), patients.nunique()))
        return Selection(self.table.take(mask), self.ids[mask], patients, flow)


def select(section: Registry | Notes) -> dict[str, Selection]:
    """The "development" rows, then any "external" and "later" ones."""
    cohorts = {"development": _eligible(section.path, section, external=False)}
    if section.external:
        cohorts["external"] = _eligible(section.external, section, external=True)
    if section.date and section.validate_from:
        rows, start = cohorts["development"], section.validate_from
        rows = rows.keep(f"Has a {section.date}", ~np.isnat(_dates(rows.table, section.date)))
        late = _dates(rows.table, section.date) >= np.datetime64(start)
        cohorts["development"] = rows.keep(f"Before {start} (validate_from)", ~late)
        later = rows.keep(f"From {start} (validate_from)", late)
        seen = later.patients.isin(cohorts["development"].patients)
        cohorts["later"] = later.keep("Patient not in the development cohort", ~seen)
    if isinstance(section, Notes):
        cohorts = _separate_identical_notes(cohorts, section.text)
    return cohorts


def source_columns(outcomes: list[Outcome]) -> list[str]:
    """The columns that outcomes are read from."""
    composites = {outcome.name for outcome in outcomes if outcome.any_of}
    names = (name for outcome in outcomes for name in outcome.any_of or [outcome.name])
    return [
        name
        for name in dict.fromkeys(names)
        if name not in composites or any(name in o.any_of and o.name == name for o in outcomes)
    ]


def read_outcomes(table: Table, outcomes: list[Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outcomes that a table collected, and the components of composite ones."""
    positives = {column_key(outcome.name): outcome.positive for outcome in outcomes}
    known = {
        name: _read_flags(table, name, positives.get(column_key(name), []))
        for name in source_columns(outcomes)
        if name in table
    }
    known = {name: flags for name, flags in known.items() if not np.isnan(flags).all()}
    components = {}
    for outcome in outcomes:
        if outcome.any_of and all(name in known for name in outcome.any_of):
            components |= {name: known[name] for name in outcome.any_of}
            parts = np.stack([known[name] for name in outcome.any_of])
            known[outcome.name] = np.where((parts == 1).any(axis=0), 1.0, parts.max(axis=0))
    found = {outcome.name: known[outcome.name] for outcome in outcomes if outcome.name in known}
    index = pd.RangeIndex(len(table))
    return pd.DataFrame(found, index), pd.DataFrame(components, index)


def _read_flags(table: Table, name: str, positive: list[str]) -> Array:
    column = table.column(name, keep=positive)
    if positive:
        return column.read(lambda values: 1.0 - np.isnan(parse(values, "category", positive)))
    fix = f"{MISSING_FIX}, or list the events as {{name: {name}, positive: [...]}}"
    return column.read(lambda values: parse(values, "binary"), fix)


def _eligible(path: Path, section: Registry | Notes, external: bool) -> Selection:
    sources = source_columns(section.outcomes)
    text = section.text if isinstance(section, Notes) else None
    note_date = section.note_date if isinstance(section, Notes) else None
    table = read_table(path, [section.id, text, *sources], section.missing)
    table.require("text", [text])
    table.require("include", section.include)
    if not external:
        table.require("outcome" if text else "outcomes", sources)
        table.require("subgroups", section.subgroups)
        for key in ("id", "patient", "date", "note_date", "score"):
            table.require(key, [getattr(section, key, None)])
    by_date = note_date in table
    ids = patients = table.ids(section.id if section.id in table else None, unique=not by_date)
    if section.patient and section.patient in table:
        # A row with no patient stands alone, and its id must not be taken for another's number.
        unknown = table.column(section.patient).codes < 0
        patients = table.text(section.patient).str.strip().str.lower().mask(unknown, "Row " + ids)
    rows = Selection(table, ids, patients).keep("Rows read", np.ones(len(table), bool))
    if note_date and section.date and by_date:
        table.require("date", [section.date])
        rows = _latest_notes(rows, section.date, note_date)
    for name, wanted in section.include.items():
        rows = rows.keep(f"Included by {name}", _passes(rows.table, name, wanted))
    outcomes, _ = read_outcomes(rows.table, section.outcomes)
    absent = [outcome.name for outcome in section.outcomes if outcome.name not in outcomes]
    if outcomes.empty or (absent and not external):
        raise InputError(
            f"{path}: no row has a value for outcome {absent[0]!r}. Fill in its columns, or "
            f"remove {'`external`' if external else 'it'} from the study file."
        )
    return rows.keep("Outcome recorded", outcomes.notna().any(axis=1))


def _dates(table: Table, name: str) -> Array:
    return table.column(name).read(to_dates, MISSING_FIX)


def _passes(table: Table, name: str, wanted: Filter) -> Array:
    column = table.column(name, keep=wanted.values)
    if wanted.values:
        keys = {YES_NO.get(fold(value), fold(value)) for value in wanted.values}
        return column.read(
            lambda values: np.array([YES_NO.get(fold(v), fold(v)) in keys for v in values], float)
        ) == 1
    if isinstance(wanted.min or wanted.max, datetime.date):
        values = _dates(table, name).astype("datetime64[D]")
    else:
        values = column.read(lambda v: parse(v, "number", decimal=table.decimal), MISSING_FIX)
    low, high = (
        values if x is None else np.array(x, values.dtype) for x in (wanted.min, wanted.max)
    )
    return (values >= low) & (values <= high)


def _latest_notes(rows: Selection, date: str, note_date: str) -> Selection:
    """A note dated the day of surgery may follow it, so it counts only if times show otherwise."""
    surgery, written = _dates(rows.table, date), _dates(rows.table, note_date)
    day = "datetime64[D]"
    days = surgery.astype(day) - written.astype(day)
    timed = written != written.astype(day)
    before = (days > np.timedelta64(0, "D")) | (timed & (written < surgery))
    within = before & (days <= np.timedelta64(NOTE_WINDOW_DAYS, "D"))
    rows = rows.keep(f"Written in the {NOTE_WINDOW_DAYS} days before surgery", within)
    order = np.argsort(written[within], kind="stable")
    latest = ~rows.ids.iloc[order].duplicated(keep="last").sort_index()
    return rows.keep("Latest note for its operation", latest)


def _separate_identical_notes(cohorts: dict[str, Selection], text: str) -> dict[str, Selection]:
    def wording(rows: Selection) -> pd.Series:
        return rows.table.text(text).map(lambda note: " ".join(note.lower().split()))

    developed = wording(cohorts["development"])
    separate = {}
    for name, rows in cohorts.items():
        notes = developed
        if name != "development":
            notes = wording(rows)
            new = (notes == "") | ~notes.isin(developed)
            rows, notes = rows.keep("Note not in the development cohort", new), notes[new]
        separate[name] = replace(rows, patients=_join(rows.patients, notes.mask(notes == "")))
    return separate


def _join(patients: pd.Series, notes: pd.Series) -> pd.Series:
    """One key for all the patients who are linked, at any remove, by identical notes."""
    codes, names = pd.factorize(patients)
    twins = pd.Series(codes, notes.index).groupby(notes).transform("first").dropna().astype(int)
    links = (codes[notes.notna()], twins.to_numpy())
    if np.array_equal(*links):
        return patients
    # Imported here because scipy takes a tenth of the time that `check` may.
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(twins)), links), shape=(len(names), len(names)))
    _, groups = csgraph.connected_components(graph, directed=False)
    return patients.groupby(groups[codes]).transform("first")
