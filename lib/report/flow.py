"""Where every row of a study's tables went, as a table and as a diagram."""

import textwrap
from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lib.data.cohort import Cohort, Dataset
from lib.privacy import FEW, HIDDEN, MIN_PATIENTS, show_flow
from lib.report.characteristics import as_text
from lib.report.style import BLACK, GREY

_COLUMNS = {"Later": 0, "Development": 1, "External": 2}
_HALF_WIDTH, _HALF_HEIGHT = 0.47, 0.36


def named_cohorts(dataset: Dataset) -> dict[str, Cohort]:
    """The cohorts under the names that a page gives them."""
    validation = {name.capitalize(): cohort for name, cohort in dataset.validation.items()}
    return {"Development": dataset.development, **validation}


def flow_table(dataset: Dataset, patient_level: bool = False) -> pd.DataFrame:
    """The rows and patients left, and the rows removed, by cohort and step.

    The later cohort has only its last step. It shares the others with the development cohort, and
    a second account of them could show a size that the first hides.
    """
    tables = {}
    for name, cohort in named_cohorts(dataset).items():
        flow = cohort.flow.tail(1) if name == "Later" else cohort.flow
        shown = show_flow(flow, patient_level)
        if not patient_level:
            repeats = (flow["rows"] - flow["patients"]).between(1, MIN_PATIENTS - 1)
            shown["patients"] = shown["patients"].mask(repeats, HIDDEN)
        tables[name] = shown.set_index("step")
    table = pd.concat(tables, names=["Cohort", "Step"]).rename(columns=str.capitalize)
    return table.map(lambda text: text if text in (FEW, HIDDEN) else int(text.replace(",", "")))


def draw_flow(table: pd.DataFrame, derived: Mapping[str, str] | None = None) -> None:
    """Draw `flow_table`, and below the development cohort up to three data sets made from it."""
    depth = len(table.loc["Development"])
    height = depth + bool(derived)
    _, axes = plt.subplots(figsize=(7.5, 1.15 * height))
    for name, steps in table.groupby("Cohort", sort=False):
        x, first = _COLUMNS[name], depth - len(steps)
        for y, ((_, step), row) in enumerate(steps.map(as_text).iterrows(), first):
            text = f"{textwrap.fill(step, 36)}\nRows: {row['Rows']}; patients: {row['Patients']}"
            text += f"\nRows removed: {row['Removed']}" if y > first else ""
            parent = 1 if name == "Later" else x if y > first else None
            _box(axes, x, y, f"{name} cohort" if y == depth - 1 else "", text, parent)
    for x, (title, text) in enumerate((derived or {}).items()):
        _box(axes, x, depth, title, text, parent=1)
    axes.set(xlim=(-0.5, 2.5), ylim=(height - 0.6, -0.4))
    axes.set_axis_off()


def _box(axes: Axes, x: int, y: int, title: str, text: str, parent: int | None) -> None:
    """A box, with an arrow from the one in column `parent` of the row above."""
    top = y - _HALF_HEIGHT
    size = 2 * _HALF_WIDTH, 2 * _HALF_HEIGHT
    fill = "#e3f0f8" if title else "white"
    axes.add_patch(Rectangle((x - _HALF_WIDTH, top), *size, facecolor=fill, edgecolor=GREY))
    axes.text(x, top + 0.04, title, ha="center", va="top", size=9, weight="bold")
    axes.text(x, y + 0.08 * bool(title), text, ha="center", va="center", size=8)
    if parent is not None:
        bend = y - 0.53
        axes.plot([parent, parent, x], [y - 1 + _HALF_HEIGHT, bend, bend], color=BLACK, lw=0.8)
        arrow = {"arrowstyle": "->", "color": BLACK, "lw": 0.8, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (x, top), (x, bend), arrowprops=arrow)
