"""The models inside a saved estimator."""

from typing import Any, NamedTuple


class Parts(NamedTuple):
    """The models of the variables and of the note. None where there is none."""

    registry: Any
    notes: Any


def parts_of(estimator: Any, has_notes: bool) -> Parts:
    if hasattr(estimator, "registry_"):
        return Parts(estimator.registry_, estimator.notes_)
    return Parts(None, estimator) if has_notes else Parts(estimator, None)
