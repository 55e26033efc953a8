"""New patients, from a table of variables, of notes or of both, or from two tables joined."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.data.column_map import read_mapped
from lib.data.problems import some
from lib.data.read import Rows
from lib.data.selection import NOTE_WINDOW_DAYS, Selection, latest_notes
from lib.data.study import Variable
from lib.data.table import Table
from lib.errors import InputError
from lib.saved.card import Card, NotesCard
from lib.saved.columns import check_header, check_map, read_variables
from lib.saved.findings import Findings, some_ids
from lib.saved.inclusion import Inclusion


@dataclass(frozen=True)
class NewRows:
    """A row for each patient, in the file's order.

    table: their cells, for the columns that are not variables.
    data: as `Cohort.data`, with the notes in "text". An absent column was not collected.
    outside: for an outcome with its own `include`, a mask of the rows that it is not for.
    """

    ids: pd.Series
    table: Table
    data: pd.DataFrame
    found: Findings
    outside: dict[str, Array]

    @property
    def scored(self) -> Array:
        """A mask of the rows that get a risk."""
        return ~np.any([np.zeros(len(self.ids), bool), *self.found.no_risk.values()], axis=0)


class Reading(NamedTuple):
    """A columns map for the first table, the columns not to doubt, and others that are wanted."""

    columns: Path | str | None
    accepted: set[str]
    also: Mapping[str, Variable]


def read_rows(card: Card, given: Rows, given_notes: Rows | None, reading: Reading) -> NewRows:
    """Read as the study read its own tables."""
    if given_notes is not None and not (card.registry and card.notes):
        wanted = "the table of notes as TABLE" if card.notes else "only the table of variables"
        raise InputError(f"--notes is for the combined model. For {card.model}, give {wanted}.")
    found, accepted = Findings(), reading.accepted
    table = _open(card, given, reading, found, for_notes=given_notes is None)
    if reading.columns:
        check_map(card, table, reading.columns, reading.also)
    if card.registry:
        check_header(card, table, reading.also, found, notes_will_do=given_notes is None)
    ids, table, notes = _patients(card, table, given_notes, found)
    inclusion = Inclusion(card, ids, [table, notes], accepted, found)
    left_out = inclusion.outside_study()
    # Whatever the rows that are left out hold, it is no reason to refuse the others.
    data = pd.DataFrame(read_variables(card, _blanked(table, left_out), accepted, found), ids.index)
    if card.notes and notes is not None:
        data["text"] = notes.text(card.notes.text).array
    if card.registry and card.notes:
        _remark_on_sources(card.notes, ids[~left_out], table, data[~left_out], found)
    return NewRows(ids, table, data, found, inclusion.outside_outcomes())


def _blanked(table: Table, rows: Array) -> Table:
    if not rows.any():
        return table
    return replace(table, cells=table.cells.mask(pd.Series(rows, table.cells.index), "", axis=0))


def _open(card: Card, given: Rows, reading: Reading, found: Findings, for_notes: bool) -> Table:
    expected = [*(each.id for each in card.tables), card.notes.text if card.notes else None]
    # A record's several notes must stay apart, to be chosen among by date.
    notes = card.notes.text if card.notes and card.notes.note_date and for_notes else None
    expected += [*card.variables, *reading.also]
    table = read_mapped(given, reading.columns, expected, card.tables[0].missing, notes)
    remarks = list(table.remarks)
    if len(table.hidden_rows):
        remarks.append(
            f"Rows that the workbook hides, and that are read all the same: "
            f"{len(table.hidden_rows):,}, the first being row {table.hidden_rows[0]}."
        )
    found.messages += [f"{table.path}: {remark}" for remark in remarks]
    return table


def _ids(keys: list[str], table: Table, found: Findings, unique: bool = True) -> pd.Series:
    """A study's two tables may name their ids differently, and either name will do."""
    key = next((key for key in keys if key in table), table.key)
    if keys and key not in keys:
        instead = f"those in {key!r}" if key else "row numbers"
        found.messages.append(
            f"{table.path}: There is no column {keys[0]!r}, so the ids are {instead}."
        )
    return table.ids(key, unique).reset_index(drop=True).rename("id")


def _patients(
    card: Card, table: Table, given_notes: Rows | None, found: Findings
) -> tuple[pd.Series, Table, Table | None]:
    """The ids, and the table and any table of notes, each with exactly one row for each id."""
    keys = [each.id for each in card.tables if each.id]
    if card.notes and given_notes is not None:
        beside = _open(card, given_notes, Reading(None, set(), {}), found, for_notes=True)
        for each in (table, beside):
            each.require("id", [next((key for key in keys if key in each), keys[0])])
        ids = _ids(keys, table, found)
        note_ids, notes = _one_note_each(card.notes, keys[::-1], beside, found)
        return ids, table, _joined(ids, table, note_ids, notes, found)
    if not card.notes or (card.registry and card.notes.text not in table):
        return _ids(keys, table, found), table, None
    if names := [name for name in card.variables if name in table]:
        key = [name for name in keys if name in table][:1]
        again = pd.DataFrame({name: table.text(name) for name in key + names}).duplicated()
        # An id may have several notes, but not several values of a variable.
        _ids(keys, table.take(~again.to_numpy()), Findings())
    ids, table = _one_note_each(card.notes, keys, table, found)
    return ids, table, table


def _one_note_each(
    columns: NotesCard, keys: list[str], table: Table, found: Findings
) -> tuple[pd.Series, Table]:
    """Where the study chose among notes by date, so does this. An id may be left with none."""
    if columns.text not in table:
        raise InputError(
            f"{table.path} has no column {columns.text!r}, from which the model reads notes. "
            f"Rename the one that holds them. Its columns are: {some(table.cells, 10)}."
        )
    dated = columns.note_date in table and columns.date in table
    ids = _ids(keys, table, found, unique=not dated)
    if not (dated and columns.date and columns.note_date):
        if columns.note_date:
            found.messages.append(
                f"{table.path}: Without the columns {columns.date!r} and {columns.note_date!r}, "
                "every note is taken as written before surgery."
            )
        return ids, table
    # Of two notes with one date the later row is taken, so the file's order must not decide that.
    text, numbers = table.text(columns.text), table.cells.index
    order = (
        pd.DataFrame({"length": text.str.len(), "text": text}).sort_values(["length", "text"]).index
    )
    ordered = ids.set_axis(numbers)[order].reset_index(drop=True)
    by_text = replace(table, cells=table.cells.loc[order])
    latest = latest_notes(Selection(by_text, ordered, ordered), columns.date, columns.note_date)
    chosen = numbers.isin(latest.table.cells.index)
    if unused := (~chosen).sum():
        found.messages.append(
            f"{table.path}: Notes left out, as not the latest in the {NOTE_WINDOW_DAYS} days "
            f"before surgery: {unused:,}."
        )
    distinct = ids.drop_duplicates()
    places = pd.Series(np.flatnonzero(chosen), ids[chosen]).reindex(distinct)
    places = np.where(places.isna(), distinct.index, places).astype(int)
    cells = table.cells.assign(**{str(text.name): text.where(chosen, "")}).iloc[places]
    return distinct.reset_index(drop=True), replace(table, cells=cells)


def _joined(
    ids: pd.Series, table: Table, note_ids: pd.Series, notes: Table, found: Findings
) -> Table:
    """The notes in the order of `ids`, with a blank row, numbered 0, where there is none."""
    places = pd.Index(note_ids).get_indexer(ids)
    if (places < 0).all():
        raise InputError(
            f"No id in {notes.path} is in {table.path}: they begin {note_ids[0]!r} and "
            f"{ids[0]!r}. Write each id the same way in both."
        )
    if len(unmatched := note_ids.drop(places[places >= 0])):
        found.messages.append(
            f"{notes.path}: Notes left out, as {table.path} lacks their id: {some_ids(unmatched)}."
        )
    numbers = np.where(places < 0, 0, notes.cells.index[places])
    return replace(notes, cells=notes.cells.reindex(numbers, fill_value=""))


def _remark_on_sources(
    columns: NotesCard, ids: pd.Series, table: Table, data: pd.DataFrame, found: Findings
) -> None:
    *_, has_note, has_variables = sources_of(data)
    if "text" not in data:
        remarks = [
            f"There is no column {columns.text!r}, so the risks come from the variables alone"
        ]
    elif has_note.any() and not has_variables.any():
        remarks = ["There are no variables, so the risks come from the notes alone"]
    else:
        lone = {
            "Rows with variables but no note": has_variables & ~has_note,
            "Rows with a note but no variable": has_note & ~has_variables,
        }
        remarks = [f"{what}: {some_ids(ids[rows])}" for what, rows in lone.items() if rows.any()]
    found.messages += [f"{table.path}: {remark}." for remark in remarks]
