"""Parts of a chapter that only some studies have.

A cell that holds only `chapter.needs("notes")` starts a part, which runs to the next such cell.
`chapter.needs()` starts a part that every study has.
"""

import ast
import re

from IPython.core.getipython import get_ipython

_START = re.compile(r"chapter\.needs\((.*)\)")


def needs_of(source: str) -> list[str] | None:
    """What a part needs, if this cell starts one.

    >>> needs_of('chapter.needs("notes", "mock")'), needs_of("x = 1")
    (['notes', 'mock'], None)
    """
    found = _START.fullmatch(source.strip())
    return ast.literal_eval(f"[{found[1]}]") if found else None


def _skip(lines: list[str]) -> list[str]:
    source = "".join(lines)
    if needs_of(source) is not None or "Chapter(" in source:
        return lines
    return ['print("Skipped: this study lacks what this part needs.")\n']


def skip_cells(skip: bool) -> None:
    """Whether the running notebook passes over its cells until the next part starts."""
    if shell := get_ipython():
        others = [each for each in shell.input_transformers_cleanup if each is not _skip]
        shell.input_transformers_cleanup[:] = others + [_skip] * skip
