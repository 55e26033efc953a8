"""What `predict` has to say about a table."""

from collections.abc import Collection
from dataclasses import dataclass, field

from lib.base.arrays import Array


@dataclass
class Findings:
    """What the user should be told, and masks of the rows that get no risk, by the reason."""

    messages: list[str] = field(default_factory=list)
    no_risk: dict[str, Array] = field(default_factory=dict)


def some_ids(ids: Collection[str]) -> str:
    """A count and the first few, for a message.

    >>> some_ids(list("abcd"))
    "4 (id 'a', 'b', 'c', ...)"
    """
    shown = ", ".join(map(repr, list(ids)[:3]))
    return f"{len(ids):,} (id {shown}{', ...' if len(ids) > 3 else ''})"
