"""Naming the points of a scatter plot without the names colliding."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.report.style import GREY

_SIZE = 7.5  # points


def label_points(axes: Axes, points: pd.DataFrame) -> None:
    """Write each row's `label` beside its `x` and `y`, moved up or down until it is clear."""
    axes.figure.figure.draw_without_rendering()  # the layout decides where points fall
    places = axes.transData.transform(points[["x", "y"]]) * 72 / axes.figure.dpi
    first, last = axes.bbox.intervalx * 72 / axes.figure.dpi
    taken = [(x - 3, x + 3, y) for x, y in places]
    shifts = sorted(np.arange(-20, 21) * _SIZE / 2, key=abs)
    for (x, y), point in zip(places, points.itertuples(), strict=True):
        width, inwards = 0.56 * _SIZE * len(point.label), 1 if 2 * x < first + last else -1
        options = [(side, shift) for shift in shifts for side in (inwards, -inwards)]
        left, right, level = np.transpose(taken)
        for side, shift in options:
            start, end = sorted([x + 6 * side, x + (6 + width) * side])
            clashes = (left < end) & (start < right) & (abs(level - y - shift) < _SIZE)
            if first < start and end < last and not clashes.any():
                break
        taken.append((start, end, y + shift))
        line = {"arrowstyle": "-", "color": GREY, "lw": 0.4, "relpos": (side < 0, 0.5)}
        axes.annotate(
            point.label,
            (point.x, point.y),
            (6 * side, shift),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            size=_SIZE,
            arrowprops=line | {"patchA": None, "shrinkA": 0} if shift else None,
        ).set_in_layout(False)
