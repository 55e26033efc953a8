import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lib.base.estimator import number_groups
from lib.base.splits import assign_folds, hold_out


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_patients_stay_together_and_the_rarest_outcome_is_spread_evenly(seed, folds):
    rng = np.random.default_rng(seed)
    groups = number_groups(rng.integers(300, size=400))
    labels = (rng.random((400, 2)) < [0.4, 0.05]).astype(float)
    fold, held = assign_folds(labels, groups, folds, seed), hold_out(labels, groups, 0.2, seed)
    for part in (fold, held):
        assert len({*zip(groups, part, strict=True)}) == len({*groups})
    cases = [len({*groups[(fold == k) & (labels[:, 1] == 1)]}) for k in range(folds)]
    assert np.ptp(cases) <= 1


def test_the_notes_papers_holdout_has_its_size_and_rate():
    labels = (np.arange(1738) < 567).astype(float)
    held = hold_out(labels, np.arange(1738), 0.15)
    assert (held.sum(), labels[held].sum()) == (261, 85)
