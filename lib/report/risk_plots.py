"""Calibration and decision curves, of the predictions for one cohort and outcome."""

import textwrap
from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy.special import expit, logit

from lib.privacy import MIN_PATIENTS
from lib.report.style import BLACK, log_axis, palette
from lib.stats.calibration import calibration_curve
from lib.stats.clinical import net_benefit

_PERCENT = FuncFormatter(lambda risk, _: f"{100 * risk:g}%")


def draw_appraisals(panels: Mapping[str, pd.DataFrame]) -> None:
    """A figure with a row for each title: its models' calibration, and their decision curves."""
    figure, grid = plt.subplots(
        len(panels), 2, figsize=(7.5, 0.7 + 2.25 * len(panels)), squeeze=False
    )
    for (title, rows), (left, right) in zip(panels.items(), grid, strict=True):
        _draw_calibration(left, rows)
        _draw_decisions(right, rows)
        left.set_title(textwrap.fill(title, 48), loc="left", size=9, weight="bold")
    entries: dict[str, Artist] = {}
    for axes in grid.flat:
        entries |= {
            label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    lines, labels = list(entries.values()), list(entries)
    figure.legend(lines, labels, loc="outside upper center", ncols=3, fontsize=8)


def _draw_calibration(axes: Axes, rows: pd.DataFrame) -> None:
    """Each model's curve. The first also has a 95% band, and bars for the spread of its risks."""
    models = {name: rows[rows["model"] == name] for name in rows["model"].unique()}
    first = next(iter(models))
    for name, colour in palette(models).items():
        curve = calibration_curve(models[name])
        axes.plot("risk", "observed", data=curve, color=colour, label=name)
        if name == first:
            band = curve["risk"], curve["lower"], curve["upper"]
            axes.fill_between(*band, color=colour, alpha=0.15, lw=0)
    ends = rows["risk"].quantile([0.01, 0.99]).clip(lower=0.001) * [0.8, 1.25]
    low, high = map(float, ends.clip(upper=1))
    axes.plot([low, high], [low, high], ":", color=BLACK, label="Perfect, or act for no one")
    are_low = rows["risk"].median() < 0.1
    for axis in ("x", "y"):
        if are_low:
            log_axis(axes, axis, percent=True, fine=high < 30 * low)
        else:
            getattr(axes, f"{axis}axis").set_major_formatter(_PERCENT)
    axes.set(xlabel="Predicted risk", xlim=(low, high), ylabel="Observed rate")
    axes.set_ylim(low / 3 if are_low else 0, min(1.5 * high, 1))
    edges = np.geomspace(low, high, 21) if are_low else np.linspace(low, high, 21)
    _draw_spread(axes, models[first], edges, palette([first])[first])


def _draw_spread(axes: Axes, rows: pd.DataFrame, edges: np.ndarray, colour: str) -> None:
    """Bars along the foot. A bar of few patients is left out."""
    risks = rows.groupby("patient", observed=True)["risk"].mean()
    counts = np.histogram(risks, edges)[0]
    heights = 0.14 * np.where(counts < MIN_PATIENTS, 0, counts) / counts.max(initial=1)
    foot = axes.get_xaxis_transform()
    axes.stairs(heights, edges, fill=True, color=colour, alpha=0.35, lw=0, transform=foot)


def _draw_decisions(axes: Axes, rows: pd.DataFrame) -> None:
    """Net benefit, at thresholds from a fifth to five times the average odds."""
    low, high = map(float, expit(logit(rows["label"].mean()) + np.log([1 / 5, 5])))
    thresholds = np.linspace(low, high, 40)
    for name, colour in palette(rows["model"].unique()).items():
        curve = net_benefit(rows[rows["model"] == name], thresholds)
        axes.plot(thresholds, 100 * curve["net_benefit"], color=colour, label=name)
    top = max(axes.get_ylim()[1], 100 * curve["treat_all"].iloc[0], 0.1)
    axes.plot(
        thresholds, 100 * curve["treat_all"], "--", color=BLACK, lw=1, label="Act for everyone"
    )
    axes.axhline(0, color=BLACK, linestyle=":")
    axes.set(xlabel="Risk threshold", ylabel="Net benefit per 100", ylim=(-0.15 * top, 1.05 * top))
    axes.xaxis.set(major_formatter=_PERCENT, major_locator=MaxNLocator(5))
