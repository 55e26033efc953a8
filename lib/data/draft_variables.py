"""The predictors' lines of a draft study file."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from lib.data.problems import Problem, variable_line
from lib.data.study import Timing, Variable
from lib.data.suspects.cells import mended, unreadable
from lib.data.suspects.columns import gives_away
from lib.data.suspects.names import timing_by_name
from lib.data.suspects.numbers import odd_numbers
from lib.data.table import Column, Table, column_key
from lib.data.values import plain_spelling
from lib.data.variables import column_of, infer_type, read_variable, settle

_MISSING_SIGNS = ("?", "-", "--", "*", "#div/0!", "#value!")
_CODE_IN_NAME = re.compile(r"(?<![^\W_])(\d{1,2})\s*[-_=:. ]\s*([^\W\d_][^\d,;()\[\]]*)")
# `check` quotes such cells, which do not belong in a file that gets passed around.
_UNREAD = "TO SETTLE: not all are numbers; `riskbook check` lists them"
_REASONS = {
    "missing_code": "it seems to have a code for not recorded",
    "unit": "it seems to mix two units",
    "implausible": "some values are implausible",
}


def missing_signs(table: Table, names: list[str]) -> list[str]:
    """Signs that stand among numbers or answers. Alone with "+", a "-" is an answer itself."""
    found: set[str] = set()
    for name in names:
        values = {value.lower() for value in table.column(name).values}
        signs = values.intersection(_MISSING_SIGNS) - ({"-", "--"} if "+" in values else set())
        if signs - found:
            column = replace(table, missing=list(signs)).column(name)
            found |= signs if infer_type(column) != "category" or _codes_of(column) else set()
    return sorted(found)


def draft_variables(
    table: Table, names: list[str], doubts: dict[str, Problem], labels: pd.DataFrame
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The lines of each predictor, and the reason to exclude each other column."""
    excluded = {name: doubts[name].problem for name in names if name in doubts}
    drafts: dict[str, tuple[Variable, list[Problem], str]] = {}
    for name in names:
        column = table.column(name)
        if name in excluded or not column.values:
            excluded.setdefault(name, "is empty")
            continue
        declared, values, remark = _first_draft(column)
        if values is not None and (doubt := gives_away(name, values, labels)):
            excluded[name] = doubt.problem
            continue
        odd = []
        if values is not None and declared.type == "number":
            odd = odd_numbers(name, values.to_numpy())
        drafts[name] = declared, odd, remark
    codes = Counter(
        c for _, odd, _ in drafts.values() for p in odd for c in p.keys.get("missing", [])
    )
    timings = _timings(list(table.cells), list(labels))
    lines = {}
    for name, (declared, odd, remark) in drafts.items():
        # A code that several columns use needs no asking.
        sure = [p for p in odd if all(codes[c] >= 3 for c in p.keys.get("missing", [None]))]
        timing, why = timings.get(name, (None, ""))
        declared = declared.model_copy(update={"timing": timing})
        remark = "; ".join(filter(None, [why, remark]))
        lines[name] = [variable_line(name, declared, sure) + (f"  # {remark}" if remark else "")]
        if reasons := [_REASONS[str(problem.check)] for problem in odd if problem not in sure]:
            ask = "" if all(problem.minor for problem in odd) else "TO SETTLE: "
            if all(problem.keys for problem in odd):
                lines[name].append(f"# {ask}{'; '.join(reasons)}. If so, replace the line above:")
                lines[name].append(f"# {variable_line(name, declared, odd)}")
            else:
                lines[name].append(f"# {ask}{'; '.join(reasons)}. If so, mend the table")
    return lines, excluded


def _first_draft(column: Column) -> tuple[Variable, pd.Series | None, str]:
    """What a column seems to be, its values if they can be read, and a remark."""
    found = unreadable(column, Variable())
    readable = mended(Variable(), found)
    if readable is None:
        return Variable(type="number"), None, _UNREAD
    column = column_of(column.table, column.name, readable)
    variable = settle(column, readable, None)
    keys = variable.model_dump(include={"type", "unit", "at_limit"})
    codes = _codes_of(column)
    labels = {code: label.strip(" _-") for code, label in _CODE_IN_NAME.findall(column.name)}
    if readable.missing:
        remark = _UNREAD
    elif variable.at_limit:
        remark = "a value such as >60 is read as 60"
    elif len(labels) > 1 and codes and set(codes) <= set(labels):
        keys = {"levels": {code: label.replace("_", " ") for code, label in labels.items()}}
        remark = "labels from the column's name"
    elif codes == ["1", "2"]:
        remark = "what do the codes mean? If yes and no: {levels: {1: yes, 2: no}}"
    elif codes and variable.type == "number":
        remark = "if these are codes, label them: {levels: {1: ..., 2: ...}}"
    else:
        remark = ""
    declared = Variable.model_validate(keys)
    variable = settle(column, declared.model_copy(update={"missing": readable.missing}), None)
    return declared, pd.Series(read_variable(column, variable).values), remark


def _codes_of(column: Column) -> list[str]:
    """Its values, if they are a few small whole numbers."""
    codes = sorted(set(map(plain_spelling, column.values[:30])))
    return codes if len(codes) <= 9 and all(re.fullmatch(r"1?\d", c) for c in codes) else []


def _timings(names: list[str], outcomes: list[str]) -> dict[str, tuple[Timing, str]]:
    """By each name, and by its place: registries list their columns in the order of events."""
    named = {name: when for name in names if (when := timing_by_name(name))}
    timings = {name: (when, "a guess") for name, when in named.items()}
    keys = set(map(column_key, outcomes))
    named |= {name: "after" for name in names if column_key(name) in keys}
    for start, first in enumerate(names):
        rest = names[start:]
        if first in timings and sum(name in named for name in rest) >= max(4, len(rest) / 2):
            latest = named[first]
            for name in rest:
                latest = named.get(name, latest)
                timings.setdefault(name, (latest, "a guess, from its place among such columns"))
            break
    return timings
