"""Parts of a chapter that only some studies have.

A cell that holds only `chapter.needs("notes")` starts a part, which runs to the next such cell.
`chapter.needs()` starts a part that every study has.
"""

import ast

from IPython.core.getipython import get_ipython

from lib.errors import InputError


def needs_of(source: str) -> list[str] | None:
    """What a part needs, if this cell starts one.

    >>> needs_of('chapter.needs("notes", "mock")  # (both)'), needs_of("x = 1")
    (['notes', 'mock'], None)
    """
    try:
        cell = ast.parse(source.strip())
    except SyntaxError:  # a magic, or a mistake that running the cell will report
        return None
    calls = [
        node
        for node in ast.walk(cell)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "chapter.needs"
    ]
    if not calls:
        return None
    alone = len(cell.body) == 1 and getattr(cell.body[0], "value", None) is calls[0]
    needs = [str(each.value) for each in calls[0].args if isinstance(each, ast.Constant)]
    if not alone or len(needs) < len(calls[0].args):
        raise InputError('Put chapter.needs("...") in a cell of its own, with its names in quotes.')
    return needs


def _checked(lines: list[str]) -> list[str]:
    needs_of("".join(lines))
    return lines


def _skipped(lines: list[str]) -> list[str]:
    source = "".join(lines)
    if needs_of(source) is not None or "Chapter(" in source:
        return lines
    return ['print("Skipped: this study lacks what this part needs.")\n']


def skip_cells(skip: bool) -> None:
    """Whether the running notebook passes over its cells until the next part starts."""
    if shell := get_ipython():
        transformers = shell.input_transformers_cleanup
        transformers[:] = [each for each in transformers if each not in (_checked, _skipped)]
        transformers.append(_skipped if skip else _checked)
