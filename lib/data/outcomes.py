"""Outcomes as 1, 0 or NaN. No value counts as a non-event merely because it is not an event."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.dates import looks_like_date
from lib.data.filters import among, passes
from lib.data.problems import Problem, describe, rows_of, said_of
from lib.data.study import Outcome, Variable
from lib.data.table import Column, Table, column_key
from lib.data.values import MISSING_NUMBER, decimal_marks, plain_spelling, to_flags
from lib.data.yaml_keys import flow
from lib.errors import InputError

_NOT_KNOWN = re.compile(
    r"\W+|(u|uk|unkn?|n[./]?[kdr]|n\.a|dk|ni|nask|asku|navu|tb[acd]|l?tfu?|lfu)\.?|\.[a-z]|#.*"
    r"|.*\b(un(kn?ow?n|clear|certain|sure|available|recorded|determined|trace\w+|specified"
    r"|reachable|contactable|confirmed|verified)|lost\w*|missing|loss to|pending|awaited"
    r"|withdr[ae]w\w*|indeterminate|refused|declined|emigrated|moved|drop(ped)?.?out|unable to"
    r"|to be (confirmed|determined|advised)"
    r"|no.?(data|info\w*|follow\w*|records?|answer|response|reply|contact)"
    r"|(not|don.?t).?(yet )?(known?|recorded|available|applicable|assessed|documented|stated|done"
    r"|reported|followed|evaluable|collected|found|contact\w+|reached|traced|sure|specified"
    r"|entered|given|evaluated|verified|checked|coded)"
    r"|unbekannt|inconnue?|desconocid[oa]|onbekend)\b.*"
)
_DEAD = re.compile(r"dead|died|death|deceased|expired")
_ALIVE = re.compile(r"alive|living|surviv(ed|or|al)")
# What databases and spreadsheets write where there is no date.
_NO_DATE = re.compile(r"\b(0000|0001|1753|1899|1900|2999|9999)(\b|t)|[a-z](1900|9999)\b", re.I)
_MOST_LISTED = 30


def source_columns(outcomes: list[Outcome]) -> list[str]:
    """The columns that outcomes are read from. A composite may build on an earlier one."""
    columns, composites = [], []
    for outcome in outcomes:
        columns += [name for name in outcome.any_of or [outcome.name] if name not in composites]
        if outcome.any_of:
            composites.append(outcome.name)
    return list(dict.fromkeys(columns))


def sources(outcomes: list[Outcome]) -> dict[str, Outcome]:
    """How to read each of the `source_columns`."""
    declared = {column_key(outcome.name): outcome for outcome in outcomes if not outcome.any_of}
    return {
        name: declared.get(column_key(name), Outcome(name=name))
        for name in source_columns(outcomes)
    }


def read_outcomes(
    table: Table,
    outcomes: list[Outcome],
    variables: Mapping[str, Variable] | None = None,
    settled: Mapping[str, Outcome] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outcomes that a table collected, and the components of composite ones.

    A composite is unknown where no component is positive and one is unknown. It is not collected
    if a component is not: only its events could be known, which would bias every figure.
    `variables` explain the columns of an outcome's `include`. `settled` stands in for `sources`.
    """
    meanings = {column_key(name): variable for name, variable in (variables or {}).items()}
    known = {
        name: _read_flags(table, source)
        for name, source in (settled or sources(outcomes)).items()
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
            # A composite counts the events that happened, whoever was meant to be at risk.
            known[outcome.name] = flags
            table.require("include", outcome.include)
            for name, wanted in outcome.include.items():
                at_risk = passes(table, name, wanted, meanings.get(column_key(name))) == 1
                flags = np.where(at_risk, flags, np.nan)
            found[outcome.name] = flags
    index = pd.RangeIndex(len(table))
    return pd.DataFrame(found, index), pd.DataFrame(components, index)


def outcome_column(table: Table, outcome: Outcome) -> Column:
    """The values that say whether the outcome happened."""
    return table.column(outcome.name, [*outcome.positive, *outcome.negative], outcome.unknown)


def non_events(table: Table, outcome: Outcome) -> list[str]:
    values = outcome_column(table, outcome).values
    return _distinct(values, _flags(values, outcome) == 0)


def settle_outcome(table: Table, outcome: Outcome) -> tuple[Outcome, Problem | None]:
    """The outcome as it is or, if it leaves values in doubt, as it was probably meant."""
    column = outcome_column(table, outcome)
    flags = _flags(column.values, outcome)
    doubtful = np.isnan(flags)
    if doubtful.any():
        problem = "not yes or no"
        if outcome.date_recorded or outcome.positive:
            kind = "a date" if outcome.date_recorded else "among `positive`"
            problem = f"not {kind}, nor among `negative` or `unknown`"
    elif outcome.positive and not outcome.negative:
        doubtful = _unlike_non_events(column.values, flags)
        problem = "taken for not having the outcome"
    if not doubtful.any():
        return outcome, None
    guess = _guess(column, outcome, np.where(doubtful, np.nan, flags))
    rows = np.isin(column.codes, np.flatnonzero(doubtful))
    keys = guess.model_dump(exclude_defaults=True)
    lengthy = len(guess.positive + guess.negative + guess.unknown) > _MOST_LISTED
    shown = said_of(_distinct(column.values, doubtful), "is", "are")
    return guess, Problem(
        None,
        outcome.name,
        f"{shown} {problem} ({rows_of(rows.sum())})",
        "Say which values are `positive`, `negative` and `unknown`",
        line="" if lengthy else f"{flow(keys)}  # a guess at the outcome",
        row=table.cells.index[rows.argmax()],
    )


def not_known(value: str) -> bool:
    """Whether a value is a word or a code for "not known"."""
    key = plain_spelling(value).replace("_", " ")
    code = MISSING_NUMBER.fullmatch(key) and key not in ("7", "8")
    return bool(code or (_NOT_KNOWN.fullmatch(key) and key != "+"))


def _flags(values: list[str], outcome: Outcome) -> Array:
    """1 or 0 for each value, or NaN where the outcome does not say."""
    negative = among(values, outcome.negative) == 1
    if outcome.date_recorded:
        flags = np.array([1 if _is_date(value) else np.nan for value in values])
    elif outcome.positive:
        flags = np.where(among(values, outcome.positive), 1, np.nan if outcome.negative else 0)
    else:
        flags = to_flags(values)
    return np.where(negative, 0.0, flags)


def _is_date(value: str) -> bool:
    """A real date, or a spreadsheet's count of days from 1900."""
    if looks_like_date(value):
        return not _NO_DATE.search(value.partition(":")[0])
    return bool(re.fullmatch(r"[2-5]\d{4}([.,]\d+)?", value))


def _read_flags(table: Table, outcome: Outcome) -> Array:
    _, problem = settle_outcome(table, outcome)
    if problem:
        raise InputError(f"{describe(problem, table.path)} {problem.line}".strip())
    column = outcome_column(table, outcome)
    flags = column.read(lambda values: _flags(values, outcome))
    if outcome.date_recorded and column.values:
        undated = table.column(outcome.name, outcome.unknown).codes < 0
        return np.where(undated & np.isnan(flags), 0.0, flags)
    return flags


def _unlike_non_events(values: list[str], flags: Array) -> Array:
    """Words and codes for "not known", any word among numbers, and another word for the event."""
    others = flags == 0
    numbers = np.array([bool(decimal_marks(value)) for value in values], dtype=bool)
    words = ~numbers & np.isnan(to_flags(values))
    unknown = np.array([not_known(value) for value in values], dtype=bool)
    # Among causes 1 to 9, or hours 1 to 200, a 9 or a 99 is a value like the others.
    amounts = np.array([int(v) if v.isdecimal() else np.nan for v in map(plain_spelling, values)])
    unknown &= ~(amounts < np.max(amounts[~unknown & (amounts >= 0)], initial=0) + 4)
    stray = words & ((numbers & ~unknown).any() | _beside_plain_answers(values, flags))
    return others & (unknown | stray | _same_as_events(values, flags))


def _beside_plain_answers(values: list[str], flags: Array) -> Array:
    """Where the non-event has a plain name, no list of words is needed to doubt any other."""
    keys = [value.lower() for value in values]
    answers = to_flags(values)
    if (answers[flags == 1] == 1).any() and (answers == 0).any():
        return np.isnan(answers)
    if any(_ALIVE.fullmatch(key) for key, flag in zip(keys, flags, strict=True) if flag == 0):
        return np.array([not (_ALIVE.search(key) or _DEAD.search(key)) for key in keys])
    return np.zeros(len(values), bool)


def _same_as_events(values: list[str], flags: Array) -> Array:
    dead = np.array([bool(_DEAD.fullmatch(value.lower())) for value in values], dtype=bool)
    # Beside "Dead", so is "Dead (in theatre)". Beside "Cardiac death", another death is not.
    also = [bool(_DEAD.match(value.lower())) for value in values]
    return np.array(also, dtype=bool) & (dead & (flags == 1)).any()


def _guess(column: Column, outcome: Outcome, flags: Array) -> Outcome:
    """Every value placed. Where nothing else shows it, the commonest is taken for the non-event."""
    values, open_ = column.values, np.isnan(flags)
    unknown = open_ & np.array([not_known(value) for value in values], dtype=bool)
    dates = np.array([looks_like_date(value) for value in values], dtype=bool)
    keys: dict[str, object] = {}
    if outcome.date_recorded or (not outcome.positive and dates[~unknown].sum() > len(dates) / 2):
        no_date = dates & ~np.array([_is_date(value) for value in values], dtype=bool)
        negative = (to_flags(values) == 0) | (flags == 0) | no_date
        unknown = open_ & ~dates & ~negative
        keys["date_recorded"] = True
    else:
        numbers = np.array([bool(decimal_marks(value)) for value in values], dtype=bool)
        if outcome.positive or {0, 1} <= set(flags):
            unknown |= open_ & (~numbers | bool(outcome.positive))
        negative, alike = flags == 0, open_ & _same_as_events(values, flags)
        unknown &= ~alike
        if not (negative.any() or outcome.positive or unknown.all()):
            usual = values[np.argmax(column.counts * ~unknown)]
            negative = among(values, [usual]) == 1
        events = alike if outcome.positive else ~negative & ~unknown
        keys["positive"] = outcome.positive + _distinct(values, events)
    keys["negative"] = list(dict.fromkeys(outcome.negative + _distinct(values, negative)))
    keys["unknown"] = outcome.unknown + _distinct(values, unknown)
    return outcome.model_copy(update=keys)


def _distinct(values: list[str], chosen: Array) -> list[str]:
    spellings = {plain_spelling(values[place]): values[place] for place in np.flatnonzero(chosen)}
    return [spellings[key] for key in sorted(spellings)]
