"""The name that annotations use for a NumPy array, and a way through a long one."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


def blocks(rows: int, size: int = 2048) -> Iterator[slice]:
    """Slices of few enough rows to stay in the processor's cache."""
    return (slice(start, start + size) for start in range(0, rows, size))
