"""REDCap's exports, raw or labelled, which give a record a row for each event and repeat."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lib.data.problems import some
from lib.data.table import Table, column_key, found_in
from lib.data.values import USUAL_MISSING
from lib.errors import InputError

_EVENT = ("redcap_event_name", "event_name")
_INSTRUMENT = ("redcap_repeat_instrument", "repeat_instrument")
_INSTANCE = ("redcap_repeat_instance", "repeat_instance")
_SIGNS = re.compile(r"record_id|redcap_.*|repeat_inst(rument|ance)|complete\?|.*\(choice=.*")
_BOOKKEEPING = re.compile(r"complete\?|(redcap_)?survey_(identifier|timestamp)")
_STATUSES = {"", "0", "1", "2", "Incomplete", "Unverified", "Complete"}
_ARM = r"(?i)_arm_\d+\w?$| \(arm \d+.*\)$"


def read_records(table: Table, keys: set[str], notes: str | None) -> Table:
    """One row for each record or, given their column, for each of its `notes`.

    A study that names an event or repeat column picks its own rows.
    """
    names = {column_key(name): name for name in [*table.cells, *table.ambiguous]}
    if not any(map(_SIGNS.fullmatch, names)) and list(table.cells)[1:2] != ["Event Name"]:
        return table
    layout = [name for name in table.cells if column_key(name) in _EVENT + _INSTRUMENT + _INSTANCE]
    # REDCap puts the record's id first, whatever it is called.
    first = next((name for name in table.cells if name not in layout), None)
    record = names.get("record_id", first)
    if record is None or record not in table.cells:
        return table
    records = table.cells[record].str.strip()
    if layout and not records.is_unique and not keys & set(map(column_key, layout)):
        if notes and notes in table:
            table = _row_for_each_note(table, record, layout, notes)
        else:
            table = _merge(table, record, layout)
    own = [names[key] for key in names if key not in keys and _is_bookkeeping(table, names[key])]
    own += layout
    blank = pd.Series("", table.cells.index, dtype="str")
    sure = layout or "record_id" in names or "id" in record.lower()
    return replace(
        table,
        cells=table.cells.drop(columns=own, errors="ignore"),
        ambiguous={name: why for name, why in table.ambiguous.items() if name not in own},
        aside={**table.aside, **{name: table.cells.get(name, blank) for name in own}},
        key=record if sure and table.cells[record].is_unique and (records != "").all() else None,
    )


def _is_bookkeeping(table: Table, name: str) -> bool:
    """Whether a form is complete says how far follow-up got, and nothing about the patient."""
    key = column_key(name)
    if _BOOKKEEPING.fullmatch(key):
        return True
    if not key.endswith("_complete"):
        return False
    if name in table.ambiguous:
        return True
    values = set(table.cells[name].unique())
    # A question such as revascularisation_complete holds only 0 and 1.
    return values <= _STATUSES and not values <= {"", "0", "1"}


def _row_for_each_note(table: Table, record: str, layout: list[str], notes: str) -> Table:
    """A note's row gains what the record's other forms hold, such as the date and the outcome."""
    has_note = ~_blank(table.text(notes))
    for name in (name for name in _INSTRUMENT if name in table):
        # An empty note has a date too, which must not pass to the others.
        form = table.text(name)
        has_note |= found_in(form, form[has_note]) & ~_blank(form)
    if has_note.all():
        return table
    forms = _merge(table.take(~has_note.to_numpy()), record, layout)
    ids = table.ids(record, unique=False)
    kept = has_note | ~(found_in(ids, ids[has_note]) | ids.duplicated())
    shared = forms.cells.set_axis(forms.ids(record)).reindex(ids[kept], fill_value="")
    own = table.cells.loc[kept, shared.columns]
    cells = own.mask(own.apply(_blank), shared.set_axis(own.index))
    remark = f"REDCap's rows without a note are merged into those of the same {record!r} with one."
    return replace(
        table,
        cells=cells,
        ambiguous=forms.ambiguous,
        hidden_rows=cells.index.intersection(list(table.hidden_rows)).tolist(),
        remarks=[*table.remarks, remark],
    )


def _blank(cells: pd.Series) -> pd.Series:
    return cells.str.strip().str.lower().isin(USUAL_MISSING)


def _merge(table: Table, record: str, layout: list[str]) -> Table:
    ids = table.ids(record, unique=False)
    if (twice := table.cells[layout].assign(**{record: ids}).duplicated()).any():
        raise table.error(
            record,
            twice.idxmax(),
            f"an earlier row has the same record and {some(layout, 10)}. Export again from "
            "REDCap, with the record's id as the first column",
        )
    records, _ = pd.factorize(ids)
    firsts = np.flatnonzero(~ids.duplicated())
    event = next((name for name in layout if column_key(name) in _EVENT), None)
    events = pd.factorize(table.cells[event].str.replace(_ARM, "", regex=True))[0] if event else 0
    merged, ambiguous = {}, dict(table.ambiguous)
    for name, text in table.cells.items():
        codes, distinct = pd.factorize(text)
        filled = ~distinct.str.strip().str.lower().isin(USUAL_MISSING)[codes]
        found = pd.DataFrame({"record": records, "value": codes, "event": events})[filled]
        source = firsts.copy()
        source[found["record"]] = found.index
        merged[name] = text.array.take(source)
        if name not in layout and (problem := _no_single_value(found)):
            del merged[name]
            ambiguous[name] = (
                f"{problem}, in rows told apart by {some(layout, 10)}. Add it to `exclude`, "
                f"keep one row for each record with `include: {{{layout[0]}: ...}}`, or export "
                "it from one event. Several notes for a record need `date` and `note_date`."
            )
    hidden = pd.Series(ids.index.isin(table.hidden_rows)).groupby(records).mean().to_numpy()
    if (hidden % 1).any():
        raise InputError(f"{table.path} hides some of a record's rows. Unhide or delete them.")
    remark = (
        f"REDCap's {len(ids):,} rows are merged into {len(firsts):,}, one for each {record!r}. "
        "Messages give a record's first row."
    )
    return replace(
        table,
        cells=pd.DataFrame(merged, ids.index[firsts], copy=False),
        ambiguous=ambiguous,
        hidden_rows=ids.index[firsts][hidden == 1].tolist(),
        remarks=[*table.remarks, remark],
    )


def _no_single_value(found: pd.DataFrame) -> str | None:
    """`found` has the record, the value and the event of each cell that is filled in."""
    if found.drop_duplicates(["record", "value"])["record"].duplicated().any():
        return "has more than one value for a record"
    # A creatinine from after surgery must not stand in for one that is missing before it.
    if found.groupby("event")["record"].nunique().max() < found["record"].nunique():
        return "comes from one event for some records and from another for others"
    return None
