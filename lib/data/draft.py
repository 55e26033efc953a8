"""The commented study file that `riskbook init` prints. It lists no rare value of the table."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.checks import MIN_EVENTS
from lib.data.draft_variables import draft_variables, missing_signs
from lib.data.outcomes import not_known, read_outcomes, settle_outcome
from lib.data.problems import Problem, rows_of
from lib.data.read import read_table
from lib.data.study import Outcome
from lib.data.suspects.columns import wrong_kind
from lib.data.suspects.names import named_like_id, named_like_patient, named_like_score
from lib.data.suspects.rows import copied_rows, copies, repeated_patients
from lib.data.table import Table, column_key
from lib.data.values import Unreadable, plain_spelling, to_flags, to_measurements
from lib.data.yaml_keys import flow, quote
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS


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
    source = replace(source, missing=missing_signs(source, [*others, *outcomes]))
    doubts = {name: doubt for name in others if (doubt := wrong_kind(source.column(name)))}
    # Copies would hide the id, and pass for the visits of one patient.
    distinct = source.take(~copies(source))
    id = source.key or _guess_id(distinct, others, doubts)
    patient = _guess_patient(distinct, others, outcomes, [name for name in (id, text) if name])
    patients = pd.factorize(source.text(patient))[0] if patient else np.arange(len(source))
    drafted = {name: _outcome(source, name, patients) for name in outcomes}
    labels = pd.DataFrame({name: flags for name, (_, flags) in drafted.items()})
    shared = [f"  path: {quote(Path(table).as_posix())}", *_rows(source, id, patient)]
    others = [name for name in others if name not in (id, patient)]
    variables, excluded = draft_variables(source, others, doubts, labels)
    if not (variables or text):
        raise InputError(
            f"{table} has no column that could be a predictor. If it holds notes, name their "
            "column with --text."
        )
    lines = [
        "# A draft. Read every line, then run `riskbook check` on this file.",
        f"title: {quote(Path(table).name.split('.')[0] or 'Risk study')}",
    ]
    if variables:
        excluded |= {name: why.split(". ")[0] for name, why in source.ambiguous.items()}
        excluded |= {text: "the notes"} if text else {}
        lines += ["registry:", *shared, *_scores(source, [n for n in others if n in variables])]
        lines += ["  outcomes:  # the first is the headline outcome"]
        lines += [f"    - {line}" for line, _ in drafted.values()]
        lines += ["  exclude:  # add whatever is known only after the outcome"]
        lines += [f"    - {quote(name)}  # {reason}" for name, reason in excluded.items()]
        lines += [
            "  # Each may also have a label, a unit, a range, and a timing (before, during or",
            "  # after surgery; before is assumed).",
            "  variables:",
            *(f"    {line}" for each in variables.values() for line in each),
        ]
    if text:
        lines += ["notes:", *shared, f"  text: {quote(text)}"]
        lines += [f"  outcome: {drafted[outcomes[0]][0]}"]
        if outcomes[1:]:
            lines.append("  # Notes have one outcome. To join several: {name: any, any_of: [...]}")
    return "\n".join(lines) + "\n"


def _rows(table: Table, id: str | None, patient: str | None) -> list[str]:
    """The keys that say what a row is."""
    lines = [
        f"  id: {quote(id)}  # a guess" if id else "  # id: COLUMN  # without it, row numbers",
        f"  patient: {quote(patient)}  # a guess"
        if patient
        else "  # patient: COLUMN  # name it if a patient can have several rows",
    ]
    if table.missing:
        lines.append(f"  missing: {flow(table.missing)}  # not recorded")
    if table.hidden_rows:
        hidden = rows_of(len(table.hidden_rows))
        lines.append(f"  # hidden_rows: drop  # TO SETTLE: keep or drop the hidden {hidden}")
    if copied_rows(table, id):
        lines.append("  # duplicate_rows: drop  # TO SETTLE: some rows are copies of others")
    return lines


def _guess_id(table: Table, names: list[str], doubts: dict[str, Problem]) -> str | None:
    """A column that is unique. One that is named like a patient's number is the last choice."""
    keys = [
        name
        for name in names
        if (doubts[name].check == "identifier" if name in doubts else named_like_id(name))
    ]
    keys.sort(key=lambda name: (not named_like_id(name), named_like_patient(name)))
    cells = {name: table.text(name).str.strip() for name in keys}
    return next((name for name in keys if cells[name].is_unique and all(cells[name])), None)


def _guess_patient(
    table: Table, names: list[str], outcomes: list[str], ignored: list[str]
) -> str | None:
    if repeated := repeated_patients(table, outcomes, ignored):
        return repeated.column
    named = [name for name in names if named_like_patient(name) and name not in ignored]
    return next((name for name in named if table.text(name).nunique() > len(table) / 10), None)


def _scores(table: Table, names: list[str]) -> list[str]:
    lines = []
    for name in filter(named_like_score, names):
        try:
            numbers = to_measurements(table.column(name).values, table.decimal)
        except Unreadable:
            continue
        numbers = numbers[numbers >= 0]
        if len(numbers) > 5:
            whole = (numbers == numbers.round()).all() or numbers.max() > 100
            scale = "points" if whole else "percent" if numbers.max() > 1 else "probability"
            score = flow({"column": name, "scale": scale})
            lines.append(f"  # score: {score}  # to compare with it, not use it as a predictor")
    return lines


def _outcome(table: Table, name: str, patients: Array) -> tuple[str, Array]:
    """Its line, and the labels by which give-away columns are sought."""
    column = table.column(name)
    if not column.values:
        raise InputError(f"{table.path}, column {name!r} is empty. Name another with --outcome.")
    guess, problem = settle_outcome(table, Outcome(name=name))
    flags = read_outcomes(table, [guess])[0].get(name, pd.Series(np.nan, range(len(table))))
    flags = flags.to_numpy()
    if not problem:
        few = min(len(np.unique(patients[flags == flag])) for flag in (0, 1)) < MIN_EVENTS
        return quote(name) + ("  # TO SETTLE: too few events for the folds" if few else ""), flags
    plain = guess.date_recorded or (guess.positive and all(to_flags(guess.positive) == 1))
    if plain and all(to_flags(guess.negative) == 0) and all(map(not_known, guess.unknown)):
        return f"{flow(guess.model_dump(exclude_defaults=True))}  # a guess", flags
    keys = [plain_spelling(value) for value in column.values]
    pairs = zip(column.codes, patients, strict=True)
    held = Counter(key for key, _ in {(keys[code], who) for code, who in pairs if code >= 0})
    common = sorted(key for key in held if held[key] >= MIN_PATIENTS)[:20]
    shown = [*map(quote, common), *(["rarer ones"] if len(common) < len(held) else [])]
    return (
        f"{{name: {quote(name)}, positive: []}}  # TO SETTLE: list the values that are events "
        f"(and any `unknown`), from: {', '.join(shown)}",
        flags,
    )
