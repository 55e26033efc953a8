"""The rows to predict for: a table of variables, of notes or of both, or two tables joined."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from lib.base.sources import sources_of
from lib.data.new_rows import NewRows, read_new_rows
from lib.data.read import Rows, read_table
from lib.data.selection import NOTE_WINDOW_DAYS, Selection, latest_notes
from lib.data.table import Table
from lib.errors import InputError
from lib.saved.card import Card, NoteColumns


def some_ids(ids: Collection[str]) -> str:
    """A count and the first few, for a message.

    >>> some_ids(list("abcd"))
    "4 (id 'a', 'b', 'c', ...)"
    """
    shown = ", ".join(map(repr, list(ids)[:3]))
    return f"{len(ids):,} (id {shown}{', ...' if len(ids) > 3 else ''})"


def read_rows(
    card: Card, given: Rows, given_notes: Rows | None, accept: Collection[str]
) -> NewRows:
    """Read as the study read its own tables. Notes are in the column "text"."""
    registry, notes = card.registry, card.notes
    if given_notes is not None and not (registry and notes):
        wanted = "the table of notes as TABLE" if notes else "only the table of variables"
        raise InputError(f"--notes is for the combined model. For {card.model}, give {wanted}.")
    keys = [section.id for section in (registry, notes) if section and section.id]
    expected = [*keys, notes.text if notes else None, *card.variables]
    table = read_table(given, expected, registry.missing if registry else [])
    path, key = table.path, _id_column(table, keys)
    if not notes:
        return read_new_rows(table, card.variables, key, accept)
    if given_notes is not None:
        beside = read_table(given_notes, [*keys, notes.text])
        for each in (table, beside):
            each.require("id", [_id_column(each, keys)])
        written = _read_notes(beside, _id_column(beside, keys[::-1]), notes)
        return _join(read_new_rows(table, card.variables, key, accept), written, path, beside.path)

    if any(name in table and table.column(name).values for name in card.variables):
        rows = read_new_rows(table, card.variables, key, accept)
        if notes.text in table:
            return _join(rows, _read_notes(table, key, notes), path, path)
        alone = f"{path} has no column {notes.text!r}, so the risks come from the variables alone."
        return rows._replace(messages=[*rows.messages, alone])
    if registry and notes.text not in table:
        raise InputError(
            f"{path} has neither a column {notes.text!r} nor values for any of the model's "
            f"variables. Name its columns as in the study: {', '.join(list(card.variables)[:10])}."
        )
    rows = _read_notes(table, key, notes)
    if registry:
        rows.messages.append(f"{path} has no variables, so the risks come from the notes alone.")
    return rows


def _id_column(table: Table, keys: list[str]) -> str | None:
    """A study's two tables may name their ids differently, and either name will do."""
    return next((key for key in keys if key in table), next(iter(keys), None))


def _read_notes(table: Table, key: str | None, columns: NoteColumns) -> NewRows:
    """One note for each id. Where the study chose among several by date, so does this."""
    table.require("text", [columns.text])
    messages = []
    if key and key not in table:
        messages.append(f"There is no column {key!r}, so the ids are row numbers.")
    dated = columns.note_date in table and columns.date in table
    ids = table.ids(key if key in table else None, unique=not dated)
    chosen = Selection(table, ids, ids)
    if dated and columns.date and columns.note_date:
        chosen = latest_notes(chosen, columns.date, columns.note_date)
        if unused := len(ids) - len(chosen.ids):
            messages.append(
                f"Notes left out, as not the latest in the {NOTE_WINDOW_DAYS} days before "
                f"surgery: {unused:,}."
            )
    elif columns.note_date:
        messages.append(
            f"Without the columns {columns.date!r} and {columns.note_date!r}, every note is taken "
            "as written before surgery."
        )
    ids = ids.drop_duplicates().reset_index(drop=True)
    text = chosen.table.text(columns.text).set_axis(chosen.ids).reindex(ids, fill_value="")
    data = pd.DataFrame({"text": text.array})
    return NewRows(ids, data, [f"{table.path}: {message}" for message in messages])


def _join(rows: NewRows, notes: NewRows, path: Path, notes_path: Path) -> NewRows:
    """The table's rows, in its order, each with its note."""
    matched = pd.Index(rows.ids).get_indexer(notes.ids) >= 0
    if not matched.any():
        raise InputError(
            f"No id in {notes_path} is in {path}: they begin {notes.ids[0]!r} and "
            f"{rows.ids[0]!r}. Write each id the same way in both."
        )
    text = notes.data["text"].set_axis(notes.ids).reindex(rows.ids, fill_value="")
    messages = list(dict.fromkeys([*rows.messages, *notes.messages]))
    data = rows.data.assign(text=text.array)
    *_, has_note, has_variables = sources_of(data)
    for ids, remark in [
        (notes.ids[~matched], f"{notes_path}: Notes left out, as {path} lacks their id"),
        (rows.ids[has_variables & ~has_note], f"{path}: Rows with variables but no note"),
        (rows.ids[has_note & ~has_variables], f"{path}: Rows with a note but no variable"),
    ]:
        if len(ids):
            messages.append(f"{remark}: {some_ids(ids)}.")
    return NewRows(rows.ids, data, messages)
