"""A fitted ridge regression as named terms: odds ratios to read, and weights to calculate with."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.data.study import Variable
from lib.registry.spline_lr import RidgeLogistic
from lib.stats import Z_95

NUMBER, BLANK, INTERCEPT = "(number)", "(blank)", "(intercept)"


def weights_table(model: RidgeLogistic) -> pd.DataFrame:
    """Variable, Value, Lowest and Highest, and a column of weights for each outcome.

    A patient's log-odds are the intercept, plus the weight of each category or blank that they
    have, plus each number's weight times how far it is above Lowest, up to Highest.
    """
    terms, changes = _terms(model, {})
    weights = changes @ model.weights_.T
    return terms.join(pd.DataFrame(weights, columns=model.outcomes_))


def odds_ratios(model: RidgeLogistic, variables: Mapping[str, Variable]) -> pd.DataFrame:
    """Each outcome's odds ratios, with "lower" and "upper" 95% limits, under readable names."""
    first_levels = {name: each.levels[0] for name, each in variables.items() if each.levels}
    terms, changes = _terms(model, first_levels)
    shown = (terms["Variable"] != INTERCEPT) & (terms["Value"] != BLANK) & changes.any(axis=1)
    names, steps = [], []
    for name, value, lowest, highest in terms[shown].itertuples(index=False):
        variable, step = variables[name], 1.0
        if variable.levels:
            value = f"{value}, against {first_levels[name]}"
        elif variable.type == "binary":
            value = "yes, against no"
        else:
            step = 10.0 ** np.floor(np.log10((highest - lowest) / 2))
            step = max(step, 1.0) if highest - lowest >= 1 else step
            value = f"each {step:,g} more, from {lowest:g} to {highest:g} {variable.unit or ''}"
        names.append((variable.label, value))
        steps.append(step)
    changes = changes[shown] * np.c_[steps]
    columns = {}
    for outcome, weights, precision in zip(
        model.outcomes_, model.weights_, model.precisions_, strict=True
    ):
        effect, margin = changes @ weights, Z_95 * np.sqrt(precision.inverse_form(changes))
        for ending, value in {"": 0, " lower": -margin, " upper": margin}.items():
            columns[outcome + ending] = np.exp(effect + value)
    return pd.DataFrame(columns, pd.MultiIndex.from_tuples(names, names=["Variable", "Contrast"]))


def _terms(
    model: RidgeLogistic, first_levels: Mapping[str, str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The named terms, and what each changes in the model's own, for a reference patient."""
    schema, named = model.schema_, [(INTERCEPT, "", np.nan, np.nan)]
    reference: dict[str, str | float] = {}
    limits = dict(zip(schema.owners(), model.basis_.limits, strict=True))
    for j, name in enumerate(schema.names):
        if name in schema.levels:
            reference[name] = first_levels.get(name, schema.levels[name][0])
            named += [(name, level, np.nan, np.nan) for level in schema.levels[name]]
        else:
            lowest, highest = (float(f"{end:.7g}") for end in limits[j])
            reference[name] = lowest
            named.append((name, NUMBER, lowest, highest))
        if name in schema.telling_blanks:
            named.append((name, BLANK, np.nan, np.nan))
    patients = [
        reference | {name: {NUMBER: highest, BLANK: np.nan}.get(value, value)}
        for name, value, _, highest in named
    ]
    own = model.expected_terms(schema.read(pd.DataFrame(patients)))[0].astype(float)
    terms = pd.DataFrame(named, columns=["Variable", "Value", "Lowest", "Highest"])
    spans = (terms["Highest"] - terms["Lowest"]).replace(0, np.nan).fillna(1).to_numpy()
    return terms, np.vstack([own[:1], own[1:] - own[0]]) / spans[:, None]
