"""One look for every figure, and one colour for each model."""

from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

# From the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
BLUE, SKY, GREEN, ORANGE, RED, PINK = (
    "#0072B2",
    "#56B4E9",
    "#009E73",
    "#E69F00",
    "#D55E00",
    "#CC79A7",
)
INDIGO, WINE, OLIVE, GREY, BLACK = "#332288", "#882255", "#999933", "#808080", "#222222"

# A label takes the colour of the first of these that it contains.
_COLOURS = {
    ", as published": RED,
    ", recalibrated": ORANGE,
    "Registry blend": WINE,
    "Note blend": WINE,
    "Ridge LR": OLIVE,
    "Distilled UAN": INDIGO,
    "Improved AttnToNum": INDIGO,
    "Combined": BLACK,
    "UAN-GVI": BLUE,
    "UAN-PN": SKY,
    "Bayesian LR": GREEN,
    "XGBoost": ORANGE,
    "Spline LR": PINK,
    "Basic": ORANGE,
    "ROOC": GREEN,
    "ScaleNum": SKY,
    "AttnToNum": BLUE,
    "Lab values LR": PINK,
    "Lab reader LR": RED,
    "TF-IDF LR": OLIVE,
    "True": BLACK,
    "Attainable": BLACK,
}


def palette(labels: Iterable[str]) -> dict[str, str]:
    """Colours by model label, for seaborn. Variants share their model's, and others are grey."""
    return {
        label: next((colour for part, colour in _COLOURS.items() if part in label), GREY)
        for label in labels
    }


def use_style() -> None:
    settings = {
        "figure.figsize": (7.5, 4),
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titley": 1,  # or every tick is measured again to place a title, at each drawing
        "grid.color": "#ececec",
        "legend.frameon": False,
        "text.parse_math": False,  # a column's name may hold dollar signs
    }
    colours = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INDIGO, OLIVE, WINE, GREY]
    sns.set_theme(
        context="notebook", style="whitegrid", palette=colours, font_scale=0.85, rc=settings
    )


def heatmap(table: pd.DataFrame, axes: Axes, **look: Any) -> None:
    """Seaborn's, with a number in each cell, for one panel of several.

    The figure is hidden meanwhile, or seaborn would draw it all again for each panel.
    """
    figures = [axes.figure, axes.figure.figure]  # they differ in a subfigure
    for figure in figures:
        figure.set_visible(False)
    numbers = {"size": 8, "in_layout": False}
    sns.heatmap(table, ax=axes, annot=True, annot_kws=numbers, cbar=False, **look)
    for figure in figures:
        figure.set_visible(True)


def log_axis(
    axes: Axes, which: Literal["x", "y"], percent: bool = False, fine: bool = False
) -> None:
    """A logarithmic axis with plain numbers, since mathematical text is switched off."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if fine else (1, 3)))
    axis.set_major_formatter(FuncFormatter(lambda v, _: f"{100 * v:g}%" if percent else f"{v:,g}"))
    axis.set_minor_locator(NullLocator())  # the style shows none, and each is slow to make
