"""The commented study file that `riskbook init` prints. It lists no rare value of the table."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from lib.base.arrays import Array
from lib.data.checks import MIN_EVENTS
from lib.data.cohort import Problem
from lib.data.read import read_table
from lib.data.study import Variable
from lib.data.suspect_columns import gives_away, named_like_id, wrong_kind
from lib.data.table import Table, column_key
from lib.data.values import plain_spelling, to_flags
from lib.data.variables import infer_type, read_variable, settle
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS

_PATIENT_NAME = re.compile(r"patient|subject|person|mrn|nhs|(\b|_)(pt|urn?)(\b|_)", re.IGNORECASE)
_MISSING_SIGNS = ("?", "-", "--", "*", "#div/0!", "#value!")
_MISSING_NUMBERS = {"-1", "-9", "-99", "-999", "-9999"}


def draft_study(table: Path, outcomes: list[str], text: str | None = None) -> str:
    """A study file for the current folder, with a `notes` section too if `text` is given."""
    if not outcomes:
        raise InputError("Name at least one outcome column with --outcome.")
    source = read_table(table, [*outcomes, text])
    source.require("--outcome", outcomes)
    source.require("--text", [text])
    outcomes = list({column_key(name): name for name in outcomes}.values())
    taken = {column_key(name) for name in [*outcomes, text] if name}
    others = [name for name in source.cells if column_key(name) not in taken]
    source = replace(source, missing=_missing_signs(source, [*others, *outcomes]))
    doubts = {name: doubt for name in others if (doubt := wrong_kind(source.column(name)))}
    id, patient = _guess_keys(source, others, doubts)
    patients = pd.factorize(source.text(patient))[0] if patient else np.arange(len(source))
    drafted = {name: _outcome(source, name, patients) for name in outcomes}
    labels = pd.DataFrame({name: flags for name, (_, flags) in drafted.items()})
    shared = [
        f"  path: {_quote(Path(table).as_posix())}",
        f"  id: {_quote(id)}  # a guess" if id else "  # id: COLUMN  # without it, row numbers",
        f"  patient: {_quote(patient)}  # a guess"
        if patient
        else "  # patient: COLUMN  # name it if a patient can have several rows",
    ]
    if source.missing:
        shared.append(f"  missing: [{', '.join(map(_quote, source.missing))}]  # not recorded")
    excluded, variables = [], []
    for name in others:
        if name not in (id, patient):
            line, reason = _predictor(source, name, doubts.get(name), labels)
            if reason:
                excluded.append(f"    - {_quote(name)}  # {reason}")
            else:
                variables.append(line)
    if not (variables or text):
        raise InputError(
            f"{table} has no column that could be a predictor. If it holds notes, name their "
            "column with --text."
        )
    lines = [
        "# A draft. Read every line, then run `riskbook check` on this file.",
        f"title: {_quote(Path(table).name.split('.')[0] or 'Risk study')}",
    ]
    if variables:
        excluded += [f"    - {_quote(text)}  # the notes"] if text else []
        lines += ["registry:", *shared, "  outcomes:  # the first is the headline outcome"]
        lines += [f"    - {line}" for line, _ in drafted.values()]
        lines += ["  exclude:  # add whatever is known only after the outcome", *excluded]
        lines += [
            "  # Each may also have a label, a unit, a range, and a timing (before, during or",
            "  # after surgery; before is assumed). Numbers that are codes need `type: category`.",
            "  variables:",
            *variables,
        ]
    if text:
        lines += ["notes:", *shared, f"  text: {_quote(text)}"]
        lines += [f"  outcome: {drafted[outcomes[0]][0]}"]
        if outcomes[1:]:
            lines.append("  # Notes have one outcome. To join several: {name: any, any_of: [...]}")
    return "\n".join(lines) + "\n"


def _quote(text: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./-]*", text) and yaml.safe_load(text) == text:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=np.inf).strip()


def _missing_signs(table: Table, names: list[str]) -> list[str]:
    """Signs that stand among numbers or answers. Alone with "+", a "-" is an answer itself."""
    found: set[str] = set()
    for name in names:
        values = {value.lower() for value in table.column(name).values}
        signs = values.intersection(_MISSING_SIGNS) - ({"-", "--"} if "+" in values else set())
        if signs - found:
            column = replace(table, missing=list(signs)).column(name)
            found |= signs if infer_type(column) != "category" else set()
    return sorted(found)


def _guess_keys(
    table: Table, names: list[str], doubts: dict[str, Problem]
) -> tuple[str | None, str | None]:
    """The id, which is unique, and the patient, which is named like one."""
    keys = [
        name
        for name in names
        if (doubts[name].check == "identifier" if name in doubts else named_like_id(name))
    ]
    keys.sort(key=lambda name: (not named_like_id(name), bool(_PATIENT_NAME.search(name))))
    cells = {name: table.text(name).str.strip() for name in keys}
    id = next((n for n in keys if cells[n].is_unique and (cells[n] != "").all()), None)
    people = [name for name in keys if name != id and _PATIENT_NAME.search(name)]
    return id, next((n for n in people if cells[n].nunique() > len(table) / 10), None)


def _outcome(table: Table, name: str, patients: Array) -> tuple[str, Array]:
    """Its line, and the labels by which give-away columns are sought."""
    column = table.column(name)
    keys = [plain_spelling(value) for value in column.values]
    if not keys:
        raise InputError(f"{table.path}, column {name!r} is empty. Name another with --outcome.")
    if not np.isnan(to_flags(keys)).any():
        flags = column.read(to_flags)
        few = min(len(np.unique(patients[flags == flag])) for flag in (0, 1)) < MIN_EVENTS
        return _quote(name) + ("  # TO SETTLE: too few events for the folds" if few else ""), flags
    pairs = zip(column.codes, patients, strict=True)
    held = Counter(key for key, _ in {(keys[code], who) for code, who in pairs if code >= 0})
    common = sorted(key for key in held if held[key] >= MIN_PATIENTS)[:20]
    shown = [*map(_quote, common), *(["rarer ones"] if len(common) < len(held) else [])]
    usual = max(sorted(held), key=held.__getitem__)
    return (
        f"{{name: {_quote(name)}, positive: []}}  # TO SETTLE: list the values that are events, "
        f"from: {', '.join(shown)}",
        column.read(lambda _: np.array([key != usual for key in keys], dtype=float)),
    )


def _predictor(
    table: Table, name: str, doubt: Problem | None, labels: pd.DataFrame
) -> tuple[str, str | None]:
    """Its line under `variables`, or the reason to exclude it."""
    column = table.column(name)
    if doubt or not column.values:
        return "", doubt.problem if doubt else "is empty"
    variable = settle(column, Variable(), None)
    line = f"    {_quote(name)}: {{type: {variable.type}}}"
    try:
        values = pd.Series(read_variable(column, variable).values)
    except InputError:
        # The message quotes a cell, which does not belong in a file that gets passed around.
        return f"{line}  # TO SETTLE: not all are numbers; `riskbook check` names the row", None
    if doubt := gives_away(name, values, labels):
        return "", doubt.problem
    negative = {plain_spelling(value) for value in column.values if value.startswith("-")}
    if variable.type == "number" and len(negative) == 1 and negative <= _MISSING_NUMBERS:
        line += f"  # if {negative.pop()} means not recorded, add it to `missing`"
    return line, None
