"""Joining each note to the registry's row for the same operation."""

from dataclasses import replace

from lib.data.cohort import Cohort, Dataset
from lib.data.selection import join_patients
from lib.data.study import Study
from lib.data.table import found_in

MIN_LINKED = 100


def link(study: Study, notes: Dataset, registry: Dataset) -> Dataset | None:
    """The notes' cohorts, with the registry variables known at `predict_at` beside the text.

    None unless both sections name an `id`, and `MIN_LINKED` development notes have a registry row.
    """
    names = [name for name in registry.development.known_at(study.predict_at) if name != "text"]
    if not (names and study.notes and study.notes.id and study.registry and study.registry.id):
        return None
    if found_in(notes.development.ids, registry.development.ids).sum() < MIN_LINKED:
        return None
    variables = {name: registry.development.variables[name] for name in names}

    def join(cohort: Cohort, other: Cohort | None) -> Cohort:
        if other is None:
            return cohort
        rows = other.data.filter(names).set_axis(other.ids).reindex(cohort.ids)
        patients = other.patients.set_axis(other.ids).reindex(cohort.ids)
        data = cohort.data.join(rows.reset_index(drop=True))
        joined = join_patients(cohort.patients, patients.reset_index(drop=True))
        return replace(cohort, data=data, variables=variables, patients=joined)

    validation = {k: join(c, registry.validation.get(k)) for k, c in notes.validation.items()}
    return Dataset(join(notes.development, registry.development), validation)
