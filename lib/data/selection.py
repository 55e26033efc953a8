"""Which rows make each cohort, with a count after every exclusion."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array, csgraph

from lib.base.arrays import Array
from lib.data.column_map import read_mapped
from lib.data.dates import to_offsets
from lib.data.filters import passes, read_dates
from lib.data.outcomes import read_outcomes, settle_outcome, source_columns, sources
from lib.data.problems import Problem, Problems, noting, refuse, rows_of, some
from lib.data.study import Notes, Outcome, Registry
from lib.data.suspects.rows import copied_rows, copies
from lib.data.table import Table, found_in
from lib.data.values import plain_spelling
from lib.errors import InputError

NOTE_WINDOW_DAYS = 30
# Many patients have "Routine CABG" for a note. Only a longer one is a sign of copying.
SHORTEST_COPY = 100


@dataclass(frozen=True)
class Selection:
    """The rows of one table that are still in a cohort.

    `sources` say how its outcomes' columns are read, and `unlabelled` has the rows with no outcome.
    """

    table: Table
    ids: pd.Series
    patients: pd.Series
    flow: tuple[tuple[str, int, int], ...] = ()
    sources: Mapping[str, Outcome] = field(default_factory=dict)
    unlabelled: Table | None = None

    def outcomes(self, section: Registry | Notes) -> tuple[pd.DataFrame, pd.DataFrame]:
        variables = getattr(section, "variables", None)
        return read_outcomes(self.table, section.outcomes, variables, self.sources)

    def keep(self, step: str, mask: Array | pd.Series) -> Selection:
        mask = np.asarray(mask)
        if not mask.any():
            raise InputError(
                f"{self.table.path}: no rows are left at the step {step!r}. "
                "Check `include`, `date`, `note_date` and `validate_from` against the table."
            )
        patients = self.patients[mask]
        flow = (*self.flow, (step, len(patients), patients.nunique()))
        table, ids = self.table.take(mask), self.ids[mask]
        return replace(self, table=table, ids=ids, patients=patients, flow=flow)


def select(section: Registry | Notes, problems: Problems | None = None) -> dict[str, Selection]:
    """The "development" rows, then any "external" and "later" ones.

    Given `problems`, it adds to them and carries on where it can. Otherwise it refuses.
    """
    found = [] if problems is None else problems
    text = section.text if isinstance(section, Notes) else None
    rows = _eligible(section.path, section, "development", found)
    cohorts = {"development": rows}
    if section.external:
        with noting(found):
            cohorts["external"] = _eligible(section.external, section, "external", found)
    if problems is None:
        refuse(section, found)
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


def _eligible(path: Path, section: Registry | Notes, cohort: str, problems: Problems) -> Selection:
    external = cohort == "external"
    table = read_whole(path, section, external)
    note_date = section.note_date if isinstance(section, Notes) else None
    key = section.id if section.id in table else None
    ids = table.ids(key, unique=False)
    rows = Selection(table, ids, patients_of(table, section.patient, ids))
    rows = rows.keep("Rows read", np.ones(len(table), bool))
    rows, found = _real_rows(rows, section, key)
    if note_date and section.date and note_date in table:
        table.require("date", [section.date])
        rows = latest_notes(rows, section.date, note_date)
    else:
        with noting(problems):
            rows.table.ids(key)
    for name, wanted in section.include.items():
        with noting(problems):
            passed = passes(rows.table, name, wanted, section.variable(name))
            if not (passed == 1).any():
                held = some(rows.table.column(name).values) or "nothing"
                raise InputError(
                    f"{path}: no rows are left at the step 'Included by {name}'. Check `include`: "
                    f"the column holds {held}."
                )
            rows = rows.keep(f"Included by {name}", passed == 1)
    settled = {}
    for name, source in sources(section.outcomes).items():
        if name in table:
            settled[name], problem = settle_outcome(rows.table, source)
            found += [problem] if problem else []
    problems += [replace(problem, cohort=cohort) for problem in found]
    outcomes, _ = replace(rows, sources=settled).outcomes(section)
    known = outcomes.notna()
    absent = [each.name for each in section.outcomes if not known.filter([each.name]).any().any()]
    if len(absent) == len(section.outcomes) or (absent and not external):
        raise InputError(
            f"{path}: no row has a value for outcome {absent[0]!r}. Fill in its columns, or "
            f"remove {'`external`' if external else 'it'} from the study file."
        )
    labelled = known.any(axis=1).to_numpy()
    unlabelled = None if labelled.all() else rows.table.take(~labelled)
    return replace(rows, sources=settled, unlabelled=unlabelled).keep("Outcome recorded", labelled)


def read_whole(path: Path, section: Registry | Notes, external: bool) -> Table:
    """The table, refused with every column that the section names and it lacks."""
    text, note_date = (getattr(section, key, None) for key in ("text", "note_date"))
    outcomes = source_columns(section.outcomes)
    expected = [section.id, text, *outcomes, *section.include]
    columns = section.external_columns if external else None
    table = read_mapped(path, columns, expected, section.missing, notes=note_date and text)
    named: dict[str, list[Any]] = {"text": [text], "include": list(section.include)}
    if not external:
        named["include"] += [name for outcome in section.outcomes for name in outcome.include]
        named |= {"outcome" if text else "outcomes": outcomes, "score": [section.score_column]}
        named |= {key: [getattr(section, key, None)] for key in ("id", "patient", "date")}
        named |= {key: getattr(section, key, []) for key in ("subgroups", "exclude", "variables")}
        sets = getattr(section, "variable_sets", {}).values()
        named |= {"note_date": [note_date], "variable_sets": [n for each in sets for n in each]}
    errors: Problems = []
    for key, names in named.items():
        for name in names:
            with noting(errors):
                table.require(key, [name])
    refuse(section, errors)
    return table


def patients_of(table: Table, name: str | None, ids: pd.Series) -> pd.Series:
    if name is None or name not in table:
        return ids
    patients = table.text(name).str.strip()
    # pandas writes 7.0 for 7 in a column with gaps, and tables get joined.
    keys = patients.str.lower().str.removesuffix(".0")
    patients = patients.groupby(keys).transform("first")
    # A row with no patient stands alone, and its id must not be taken for another's number.
    return patients.mask(table.column(name).codes < 0, "id " + ids)


def _real_rows(
    rows: Selection, section: Registry | Notes, key: str | None
) -> tuple[Selection, list[Problem]]:
    """Without hidden and copied rows, if the study says so. It must say, if there are any."""
    problems, hidden = [], list(rows.table.hidden_rows)
    if hidden and section.hidden_rows == "drop":
        rows = rows.keep("Not hidden in the workbook", ~rows.ids.index.isin(hidden))
    elif hidden and section.hidden_rows is None:
        problem = f"has {rows_of(len(hidden))} hidden or filtered out: {some(hidden)}"
        fix = "Say whether to `keep` or `drop` them"
        problems.append(Problem(None, "", problem, fix, line="hidden_rows: drop"))
    # Short notes repeat, so there a copy has the same id too.
    any_id = isinstance(section, Registry)
    if section.duplicate_rows is None and (copied := copied_rows(rows.table, key, any_id)):
        problems.append(copied)
    elif section.duplicate_rows != "drop":
        return rows, problems
    return rows.keep("Not a copy of a row", ~copies(rows.table, key if any_id else None)), problems


def latest_notes(rows: Selection, date: str, note_date: str) -> Selection:
    """A note dated the day of surgery may follow it, so it counts only if times show otherwise."""
    surgery, written = read_dates(rows.table, date), read_dates(rows.table, note_date)
    zones = [rows.table.column(name).read(to_offsets) for name in (date, note_date)]
    written = written + np.nan_to_num(zones[0] - zones[1]).astype("timedelta64[m]")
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
    """Notes that differ only in case or spacing are identical. Short ones are not."""
    wording = rows.table.text(text).map(plain_spelling)
    return wording.where(wording.str.len() >= SHORTEST_COPY)


def join_patients(patients: pd.Series, shared: pd.Series) -> pd.Series:
    """One key for all the patients who are linked, at any remove, by a `shared` value."""
    codes, names = pd.factorize(patients)
    twins = pd.Series(codes, shared.index).groupby(shared).transform("first").dropna().astype(int)
    links = (codes[shared.notna()], twins.to_numpy())
    if np.array_equal(*links):
        return patients
    graph = coo_array((np.ones(len(twins)), links), shape=(len(names), len(names)))
    _, groups = csgraph.connected_components(graph, directed=False)
    return patients.groupby(groups[codes]).transform("first")
