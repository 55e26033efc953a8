"""Joining each note to the registry's row for the same operation."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lib.data.cohort import Cohort, Dataset
from lib.study import Study

MIN_LINKED = 100


def link(study: Study, notes: Dataset, registry: Dataset) -> Dataset | None:
    """The notes' cohorts, with the registry variables known at `predict_at` beside the text.

    None unless both sections name an `id`, and `MIN_LINKED` development notes have a registry row.
    """
    names = [name for name in registry.development.known_at(study.predict_at) if name != "text"]
    if not (names and study.notes and study.notes.id and study.registry and study.registry.id):
        return None
    if notes.development.ids.isin(registry.development.ids).sum() < MIN_LINKED:
        return None
    variables = {name: registry.development.variables[name] for name in names}

    def join(cohort: Cohort, other: Cohort | None) -> Cohort:
        if other is None:
            return cohort
        rows = other.data.filter(names).set_axis(other.ids).reindex(cohort.ids)
        patients = other.patients.set_axis(other.ids).reindex(cohort.ids)
        data = cohort.data.join(rows.reset_index(drop=True))
        return replace(cohort, data=data, variables=variables, patients=_merge(cohort, patients))

    validation = {k: join(c, registry.validation.get(k)) for k, c in notes.validation.items()}
    return Dataset(join(notes.development, registry.development), validation)


def _merge(cohort: Cohort, others: pd.Series) -> pd.Series:
    """One key for rows that either table gives to the same patient."""
    own, other = pd.factorize(cohort.patients)[0], pd.factorize(others)[0]
    size, known = len(cohort), other >= 0
    edges = coo_array((np.ones(known.sum()), (own[known], size + other[known])), (2 * size,) * 2)
    return cohort.patients.groupby(connected_components(edges)[1][own]).transform("first")
