"""A risk in figures, in plain words, and as a place on the page's scale."""

import math

# The scale is logarithmic, since most outcomes are rare and a few are common.
TICKS = (0.001, 0.01, 0.1, 1.0)


def percent(risk: float) -> str:
    """
    >>> percent(0.0004), percent(0.0312), percent(0.256), percent(0.999)
    ('<0.1%', '3.1%', '26%', '>99%')
    """
    if risk < 0.001:
        return "<0.1%"
    return f"{risk:.1%}" if risk < 0.0995 else f"{risk:.0%}" if risk <= 0.99 else ">99%"


def in_words(risk: float) -> str:
    """
    >>> in_words(0.0004), in_words(0.004), in_words(0.0096), in_words(0.031)
    ('fewer than 1 in 1,000', 'about 4 in 1,000', 'about 1 in 100', 'about 3 in 100')
    """
    if risk < 0.001:
        return "fewer than 1 in 1,000"
    if risk < 0.0095:
        return f"about {risk * 1000:.0f} in 1,000"
    return f"about {risk * 100:.0f} in 100" if risk <= 0.99 else "more than 99 in 100"


def odds_change(effect: float) -> str:
    """An effect in log-odds, as what it multiplies the odds by.

    >>> [odds_change(effect).split() for effect in (0.6, -0.3, 0.01)]
    [['raises,', 'odds', '×', '1.8'], ['lowers,', 'odds', '×', '0.74'], ['little', 'change']]
    """
    factor = float(f"{math.exp(effect):.2g}")
    if abs(effect) < 0.05:
        return "little change"
    return f"{'raises' if effect > 0 else 'lowers'}, odds\u00a0×\u00a0{factor:g}"


def against_baseline(lower: float | None, upper: float | None, baseline: float) -> str | None:
    """Where the whole interval lies.

    >>> [against_baseline(0.02, 0.04, baseline) for baseline in (0.01, 0.03, 0.05)]
    ['above', 'includes', 'below']
    """
    if lower is None or upper is None:
        return None
    return "above" if lower > baseline else "below" if upper < baseline else "includes"


VERDICTS = {
    "above": "Above the baseline",
    "below": "Below the baseline",
    "includes": "Includes the baseline",
    None: "This risk has no interval",
}


def place(risk: float) -> float:
    """From 0 at the first tick to 1 at the last.

    >>> place(0), place(0.01), place(1)
    (0.0, 0.333, 1.0)
    """
    return round(math.log(max(risk, TICKS[0]) / TICKS[0], TICKS[-1] / TICKS[0]), 3)
