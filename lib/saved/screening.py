"""What only the fitted model can say of new rows: which it cannot score, and which it questions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.sources import sources_of
from lib.errors import InputError
from lib.saved.card import Card
from lib.saved.conflicts import Conflicts
from lib.saved.empty_columns import check_empty_columns
from lib.saved.findings import some_ids
from lib.saved.parts import Parts
from lib.saved.rows import NewRows
lazy from lib.notes.tokens import tokenise
lazy from lib.saved.note_labs import NoteLabs

NEEDS_MORE = "this model cannot allow for the variables that are missing"
WHAT_TO_USE = "Give them all, or refit with the default model or spline-lr, which take any subset."
_MOST_PAIRS = 10


def screen(
    card: Card, parts: Parts, conflicts: Conflicts | None, rows: NewRows, accepted: set[str]
) -> NewRows:
    """The rows, with every message about them and every reason that any gets no risk."""
    path, found = rows.table.path, rows.found
    remarks: dict[str, Array] = {}
    if parts.notes and "text" in rows.data:
        rows, remarks = _screen_notes(parts.notes, rows)
    _, variables, has_note, has_variables = sources_of(rows.data, bool(parts.notes))
    found.no_risk["there is nothing to predict from"] = rows.scored & ~(has_variables | has_note)
    if (used := rows.scored & has_variables).any():
        cannot = found.no_risk[NEEDS_MORE] = used & ~parts.registry.can_score(variables)
        if not rows.scored.any():
            raise InputError(f"{path}: no row gets a risk, as {NEEDS_MORE}. {WHAT_TO_USE}")
        found.messages += check_empty_columns(
            parts.registry, variables[used & ~cannot], accepted, path
        )
        remarks |= _conflicts(conflicts.find(variables, card.variables)) if conflicts else {}
        if (both := used & has_note).any():
            remarks |= _disagreements(card, rows.data, both)
    remarks = {remark: mask & rows.scored for remark, mask in remarks.items()}
    remarks |= {f"As {why}, the risk is left blank": mask for why, mask in found.no_risk.items()}
    for remark, mask in remarks.items():
        if mask.any():
            advice = f" {WHAT_TO_USE}" if NEEDS_MORE in remark else ""
            found.messages.append(f"{path}: {remark}: {some_ids(rows.ids[mask])}.{advice}")
    if sum(mask.any() for mask in found.no_risk.values()) > 1:
        unscored = f"{(~rows.scored).sum():,} of {len(rows.ids):,}"
        found.messages.append(f"{path}: In all, the rows with no risk are {unscored}.")
    return rows


def _screen_notes(model: Any, rows: NewRows) -> tuple[NewRows, dict[str, Array]]:
    """An unfamiliar note is not read. Beside variables, that leaves their own risk."""
    text, _, has_note, has_variables = sources_of(rows.data)
    reasons = np.full(len(text), None)
    if (read := has_note & rows.scored).any():
        reasons[read] = model.unfamiliar(text[read].tolist())
    remarks = {}
    for reason in filter(None, dict.fromkeys(reasons)):
        unread = reasons == reason
        rows.found.no_risk[f"the note cannot be used ({reason})"] = unread & ~has_variables
        remarks[f"Scored on the variables alone, as the note cannot be used ({reason})"] = unread
    text = text.mask(pd.notna(reasons), "")
    return replace(rows, data=rows.data.assign(text=text)), remarks | doubtful_notes(
        model, text.tolist()
    )


def doubtful_notes(model: Any, texts: list[str]) -> dict[str, Array]:
    """Masks of the notes whose risk rests on less than it seems to, by what is wrong."""
    if not (limit := model.max_tokens):
        return {}
    # The first test spares most notes a second tokenising.
    cut = [len(text) > 2 * limit and tokenise(text, limit).cut for text in texts]
    found = {f"Notes longer than {limit:,} tokens, whose end is not read": np.array(cut)}
    # A model of format 1 does not know which notes are unfamiliar.
    vocabulary = [] if model.familiarity_ else model.state().get("vocabulary", [])
    if known := set(filter(str.isalpha, vocabulary)):
        strange = [
            bool(text.strip())
            and known.isdisjoint(text[:200].lower().split())
            and known.isdisjoint(tokenise(text, limit).words)
            for text in texts
        ]
        found["Notes with no word that the model knows"] = np.array(strange)
    return found


def _conflicts(found: dict[tuple[str, str], Array]) -> dict[str, Array]:
    pairs = sorted(found, key=lambda pair: -found[pair].sum())
    what = "hold values that were almost never seen together in training. Check them"
    remarks = {
        f"{first!r} and {second!r} {what}": found[first, second]
        for first, second in pairs[:_MOST_PAIRS]
    }
    if others := [found[pair] for pair in pairs[_MOST_PAIRS:]]:
        remarks[f"{len(others)} other pairs of columns {what}"] = np.any(others, axis=0)
    return remarks


def _disagreements(card: Card, data: pd.DataFrame, both: Array) -> dict[str, Array]:
    labs = NoteLabs(card)
    remarks: dict[str, Array] = {}
    values = data.loc[both].filter(labs.measured).to_dict("records")
    for place, row in zip(np.flatnonzero(both), values, strict=False):
        for name, _ in labs.disagreements(row, labs.reader.read(data["text"].iat[place])):
            remark = f"{name!r} is far from its value in the note. Check both"
            remarks.setdefault(remark, np.zeros(len(data), bool))[place] = True
    return remarks
