"""What is wrong with a study, gathered so that one run can report it all."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, SupportsInt

from lib.data.study import Check, Notes, Registry, Variable
from lib.data.table import column_key
from lib.data.yaml_keys import flow, quote
from lib.errors import InputError


@dataclass(frozen=True)
class Problem:
    """`problem` completes "column X ...", or the file's name if there is no `column`.

    Only one with a `check` can be overruled. It is settled by `keys` of the column's variable, or
    by a `line` of the section. Without either, `fix` is all the advice that there is. A `minor`
    one is remarked on, and not refused.
    """

    check: Check | None
    column: str
    problem: str
    fix: str = ""
    keys: dict[str, Any] = field(default_factory=dict)
    line: str = ""
    row: int | None = None
    cohort: str = "development"
    minor: bool = False


Problems = list[Problem | InputError]


@contextmanager
def noting(problems: Problems) -> Iterator[None]:
    """Carry on after an error, so that the problems behind it are found too."""
    try:
        yield
    except InputError as error:
        problems.append(error)


def some(values: Iterable[Any], most: int = 5) -> str:
    """A few names or values, for a message.

    >>> some(["a", "b"]), some(range(7), 2)
    ("'a', 'b'", '0, 1 and 5 more')
    """
    shown = [repr(value[:80]) if isinstance(value, str) else f"{value:.10g}" for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if shown[most:] else "")


def said_of(values: Sequence[Any], one: str, several: str) -> str:
    return f"{some(values, 8)} {one if len(values) == 1 else several}"


def rows_of(count: SupportsInt) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def variable_line(name: str, declared: Variable, problems: Sequence[Problem] = ()) -> str:
    """A variable's line of the study file, with the keys that settle its problems."""
    keys = declared.model_dump(exclude_defaults=True)
    if "codes" in keys:
        keys["levels"] = keys.pop("codes")
    for problem in problems:
        missing = dict.fromkeys([*keys.get("missing", []), *problem.keys.get("missing", [])])
        keys = problem.keys | keys if problem.cohort != "development" else keys | problem.keys
        keys |= {"missing": list(missing)} if missing else {}
    return f"{quote(name)}: {flow(keys)}"


def describe(problem: Problem, path: Path) -> str:
    place = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    place += f", column {problem.column!r}" if problem.column else ""
    place += f", row {problem.row}:" if problem.row else ""
    place += " in the later cohort" if problem.cohort == "later" else ""
    return f"{place} {problem.problem}. {problem.fix}."


def refuse(section: Registry | Notes, problems: Problems) -> None:
    """Raise with all the problems, if there are any, by column, and the lines that settle them."""
    name = type(section).__name__.lower()
    lines = list(dict.fromkeys(str(each) for each in problems if isinstance(each, InputError)))
    by_column: dict[str, list[Problem]] = {}
    for problem in problems:
        if isinstance(problem, Problem):
            by_column.setdefault(column_key(problem.column), []).append(problem)
    for found in by_column.values():
        for problem in found:
            path = section.external if problem.cohort == "external" else None
            text = describe(problem, path or section.path)
            if problem.check:
                accept = flow({problem.check: [problem.column]})
                text += f" To overrule this, add to `{name}`: accept: {accept}"
            lines += [text, f"    {problem.line}"] if problem.line else [text]
        if any(problem.keys for problem in found):
            column = found[0].column
            line = variable_line(column, section.variable(column), found)
            lines.append(f"    {line}  # under `variables`")
    if lines:
        raise InputError("\n".join(lines))
