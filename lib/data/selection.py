"""Which rows make each cohort, with a count after every exclusion."""

import datetime
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.filters import MISSING_FIX, among, passes, read_dates
from lib.data.read import read_table
from lib.data.study import Notes, Outcome, Registry
from lib.data.table import Table, column_key, found_in
from lib.data.values import parse, plain_spelling
from lib.errors import InputError

NOTE_WINDOW_DAYS = 30


@dataclass(frozen=True)
class Selection:
    """The rows of one table that are still in a cohort."""

    table: Table
    ids: pd.Series
    patients: pd.Series
    flow: tuple[tuple[str, int, int], ...] = ()

    def keep(self, step: str, mask: Array | pd.Series) -> "Selection":
        mask = np.asarray(mask)
        if not mask.any():
            raise InputError(
                f"{self.table.path}: no rows are left at the step {step!r}. "
                "Check `include`, `date`, `note_date` and `validate_from` against the table."
            )
        patients = self.patients[mask]
        flow = (*self.flow, (step, len(patients), patients.nunique()))
        return Selection(self.table.take(mask), self.ids[mask], patients, flow)


def select(section: Registry | Notes) -> dict[str, Selection]:
    """The "development" rows, then any "external" and "later" ones."""
    text = section.text if isinstance(section, Notes) else None
    rows = _eligible(section.path, section, external=False)
    cohorts = {"development": rows}
    if section.external:
        cohorts["external"] = _eligible(section.external, section, external=True)
    if section.date and section.validate_from:
        cohorts |= _split(rows, section.date, section.validate_from, text)
    if text:
        if external := cohorts.get("external"):
            seen = found_in(_wording(external, text), _wording(cohorts["development"], text))
            cohorts["external"] = external.keep("Not a copy of a development note", ~seen)
        for name, rows in cohorts.items():
            cohorts[name] = replace(
                rows, patients=join_patients(rows.patients, _wording(rows, text))
            )
    return cohorts


def source_columns(outcomes: list[Outcome]) -> list[str]:
    """The columns that outcomes are read from. A composite may build on an earlier one."""
    columns, composites = [], []
    for outcome in outcomes:
        columns += [name for name in outcome.any_of or [outcome.name] if name not in composites]
        if outcome.any_of:
            composites.append(outcome.name)
    return list(dict.fromkeys(columns))


def read_outcomes(table: Table, outcomes: list[Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outcomes that a table collected, and the components of composite ones.

    A composite is unknown where no component is positive and one is unknown. It is not collected
    if a component is not: only its events could be known, which would bias every figure.
    """
    positives = {column_key(outcome.name): outcome.positive for outcome in outcomes}
    known = {
        name: _read_flags(table, name, positives.get(column_key(name), []))
        for name in source_columns(outcomes)
        if name in table
    }
    known = {name: flags for name, flags in known.items() if not np.isnan(flags).all()}
    found = {}
    components: dict[str, Array] = {}
    for outcome in outcomes:
        names = outcome.any_of or [outcome.name]
        if all(name in known for name in names):
            components |= {name: known[name] for name in outcome.any_of}
            parts = np.stack([known[name] for name in names])
            flags = np.where((parts == 1).any(axis=0), 1.0, parts.max(axis=0))
            known[outcome.name] = found[outcome.name] = flags
    index = pd.RangeIndex(len(table))
    return pd.DataFrame(found, index), pd.DataFrame(components, index)


def _read_flags(table: Table, name: str, positive: list[str]) -> Array:
    column = table.column(name, keep=positive)
    if positive:
        return column.read(lambda values: among(values, positive))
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
        for key in ("id", "patient", "date", "note_date"):
            table.require(key, [getattr(section, key, None)])
        table.require("score", [section.score_column])
    by_date = note_date in table
    ids = patients = table.ids(section.id if section.id in table else None, unique=not by_date)
    if section.patient and section.patient in table:
        # A row with no patient stands alone, and its id must not be taken for another's number.
        unknown = table.column(section.patient).codes < 0
        patients = table.text(section.patient).str.strip()
        patients = patients.groupby(patients.str.lower()).transform("first")
        patients = patients.mask(unknown, "id " + ids)
    rows = Selection(table, ids, patients).keep("Rows read", np.ones(len(table), bool))
    if note_date and section.date and by_date:
        table.require("date", [section.date])
        rows = latest_notes(rows, section.date, note_date)
    for name, wanted in section.include.items():
        rows = rows.keep(f"Included by {name}", passes(rows.table, name, wanted) == 1)
    outcomes, _ = read_outcomes(rows.table, section.outcomes)
    absent = [outcome.name for outcome in section.outcomes if outcome.name not in outcomes]
    if outcomes.empty or (absent and not external):
        raise InputError(
            f"{path}: no row has a value for outcome {absent[0]!r}. Fill in its columns, or "
            f"remove {'`external`' if external else 'it'} from the study file."
        )
    return rows.keep("Outcome recorded", outcomes.notna().any(axis=1))


def latest_notes(rows: Selection, date: str, note_date: str) -> Selection:
    """A note dated the day of surgery may follow it, so it counts only if times show otherwise."""
    surgery, written = read_dates(rows.table, date), read_dates(rows.table, note_date)
    day = "datetime64[D]"
    days = surgery.astype(day) - written.astype(day)
    timed = written != written.astype(day)
    before = (days > np.timedelta64(0, "D")) | (timed & (written < surgery))
    within = before & (days <= np.timedelta64(NOTE_WINDOW_DAYS, "D"))
    rows = rows.keep(f"Written in the {NOTE_WINDOW_DAYS} days before surgery", within)
    order = np.argsort(written[within], kind="stable")
    latest = ~rows.ids.iloc[order].duplicated(keep="last").sort_index()
    return rows.keep("Latest note for its operation", latest)


def _split(
    rows: Selection, date: str, start: datetime.date, text: str | None
) -> dict[str, Selection]:
    """Overlaps go before the split, so that both cohorts' flows account for the whole table."""
    dates = pd.Series(read_dates(rows.table, date), rows.ids.index)
    rows = rows.keep(f"Has a date in {date}", dates.notna())
    late = dates.dropna() >= pd.Timestamp(start)
    overlaps = {"Not a later row of a development patient": rows.patients}
    if text:
        overlaps["Not a later copy of a development note"] = _wording(rows, text)
    for step, keys in overlaps.items():
        seen = late & found_in(keys, keys[~late])
        rows = rows.keep(step, ~seen[rows.ids.index])
    late = late[rows.ids.index]
    return {
        "development": rows.keep(f"Before {start}", ~late),
        "later": rows.keep(f"From {start}", late),
    }


def _wording(rows: Selection, text: str) -> pd.Series:
    """Notes that differ only in case or spacing are identical. Blank ones are not."""
    return rows.table.text(text).map(lambda note: plain_spelling(note) or None)


def join_patients(patients: pd.Series, shared: pd.Series) -> pd.Series:
    """One key for all the patients who are linked, at any remove, by a `shared` value."""
    codes, names = pd.factorize(patients)
    twins = pd.Series(codes, shared.index).groupby(shared).transform("first").dropna().astype(int)
    links = (codes[shared.notna()], twins.to_numpy())
    if np.array_equal(*links):
        return patients
    # Most studies never get here, and scipy is slow to import.
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(twins)), links), shape=(len(names), len(names)))
    _, groups = csgraph.connected_components(graph, directed=False)
    return patients.groupby(groups[codes]).transform("first")
