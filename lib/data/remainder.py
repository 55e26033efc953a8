"""Showing part of a cohort, when a reader can subtract it from the whole."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort, Dataset
from lib.privacy import MIN_PATIENTS

THINNED = (
    "So that subtraction reveals no small count among the patients who lack the score, some who "
    "have it were left out at random"
)
WITHHELD = f"There is no comparison where fewer than {MIN_PATIENTS} would be left on one side"
SET_ASIDE = (
    "Almost every patient has the score. So that subtraction reveals no small count among the few "
    "who lack it, their outcome is taken as not recorded"
)
_FEW_UNSCORED = 0.05  # of the rows


def gives_away(rows: pd.DataFrame) -> bool:
    """Whether from 1 to 10 of these rows' patients have the outcome, or lack it."""
    return bool(_few(rows.groupby("label")["patient"].nunique().to_numpy()).any())


def without_few_unscored(dataset: Dataset) -> Dataset:
    """Where few rows lack the score and would give a count away, their outcome becomes unknown.

    That costs those few rows, where `comparable` would cost the comparison up to ten events.
    """

    def blanked(cohort: Cohort) -> Cohort:
        if cohort.score is None or (lacking := cohort.score.isna()).mean() > _FEW_UNSCORED:
            return cohort
        outcomes, names = cohort.outcomes.copy(), []
        for name, label in cohort.outcomes.items():
            rows = pd.DataFrame({"patient": cohort.patients, "label": label})
            # An outcome that is rare in the others is left for the rule on rare outcomes.
            if gives_away(rows[lacking]) and not gives_away(rows[~lacking]):
                outcomes[name] = label.mask(lacking)
                names.append(name)
        return replace(cohort, outcomes=outcomes, set_aside=(*cohort.set_aside, *names))

    validation = {name: blanked(cohort) for name, cohort in dataset.validation.items()}
    return replace(dataset, development=blanked(dataset.development), validation=validation)


def comparable(patients: pd.Series, labels: pd.Series, scores: pd.Series) -> Array:
    """A mask of the rows on which a private page may show an existing score, for one outcome.

    They are the rows with a label and a score, unless the others would give a small count away.
    Then patients join the others in a random order until they no longer do. That is blind to the
    outcome but for when it stops, and stopping biases no mean: the mean of what is left in an urn
    is a martingale. No row is compared if too few would be left.
    """
    has_score, label = scores.notna().to_numpy(), labels.to_numpy(float)
    inside = has_score & ~np.isnan(label)
    patient, everyone = pd.factorize(patients, sort=True)
    # From the data: with a known seed, a reader could name the last to go, who had the outcome.
    secret = pd.util.hash_array((2 * patient + label + scores.to_numpy(float))[inside]).sum()
    turn = np.random.default_rng(secret).permutation(len(everyone))[patient] + 1

    def outside(group: Array) -> Array:
        """The group's patients who have a row outside, before any turn and after each."""
        first = np.full(len(everyone), len(everyone) + 1)
        np.minimum.at(first, patient[group], np.where(inside, turn, 0)[group])
        return np.bincount(first, minlength=len(everyone) + 2)[:-1].cumsum()

    unsafe = _few(outside(label == 0)) | _few(outside(label == 1))
    if np.count_nonzero(~has_score) >= MIN_PATIENTS:
        # Table 1 then counts the scores, and one fewer here would mean that one event was needed.
        unsafe |= _few(outside(has_score))
    kept = inside & (turn > np.append(unsafe, False).argmin())
    enough = min(len(np.unique(patient[kept & (label == y)])) for y in (0, 1)) >= MIN_PATIENTS
    return kept & enough


def _few(counts: Array) -> Array:
    return (counts > 0) & (counts < MIN_PATIENTS)
