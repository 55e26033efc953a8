"""Mistakes that make a study wrong. Only the study file's `accept` overrules one."""

from lib.data.cohort import Cohort, Dataset, Problem
from lib.data.load import load_notes, load_registry
from lib.data.study import Check, Section, Study
from lib.data.suspect_columns import gives_away
from lib.data.table import column_key
from lib.errors import InputError

FOLDS = 5
# Two in each fold: an inner split needs some too.
MIN_EVENTS = 2 * FOLDS

_FIXES: dict[Check, str] = {
    "give_away": "If it is known only after the outcome, add it to `exclude`",
    "identifier": "Name it under `id` or `patient`, or add it to `exclude`",
    "date": "Name it under `date`, or add it to `exclude`",
    "free_text": "Add it to `exclude`. Notes go in a `notes` section",
    "unit": "Convert it, so that every table and its `range` use one unit",
    "overlap": "If they are the same people, remove them from the external table",
    "few_events": "Remove the outcome, join it to others with `any_of`, or add rows",
}


def require_sound(study: Study) -> dict[str, Dataset]:
    """Load the study's sections, as "registry" and "notes", or refuse with all that is wrong."""
    datasets, problems = {}, []
    for name, load in [("registry", load_registry), ("notes", load_notes)]:
        if section := getattr(study, name):
            try:
                datasets[name] = load(study)
            except InputError as error:
                problems.append(str(error))
            else:
                problems += _unsettled(name, section, datasets[name])
    if problems:
        raise InputError("\n".join(problems))
    return datasets


def rarer_class(cohort: Cohort, outcome: str) -> int:
    """How many patients had the outcome, or did not: whichever is fewer."""
    return min(cohort.patients[cohort.outcomes[outcome] == flag].nunique() for flag in (0, 1))


def _unsettled(name: str, section: Section, dataset: Dataset) -> list[str]:
    cohort = dataset.development
    doubts = list(dataset.doubts)
    for variable in cohort.variables:
        if doubt := gives_away(variable, cohort.data[variable], cohort.outcomes):
            doubts.append(doubt)
    patients = {outcome: rarer_class(cohort, outcome) for outcome in cohort.outcomes}
    for outcome, count in patients.items():
        if count < MIN_EVENTS:
            side = "with" if cohort.outcomes[outcome].mean() <= 0.5 else "without"
            problem = f"has too few events for {FOLDS} folds: {count} patients {side} the outcome"
            doubts.append(Problem("few_events", outcome, f"{problem}, and {MIN_EVENTS} are needed"))
    problems = []
    for doubt in doubts:
        # A fold with no event has no AUC, whatever the user accepts.
        optional = doubt.check != "few_events" or patients[doubt.column] >= FOLDS
        if optional and column_key(doubt.column) in map(
            column_key, section.accept.get(doubt.check, [])
        ):
            continue
        path = section.external if doubt.cohort == "external" else section.path
        where = " in the later cohort" if doubt.cohort == "later" else ""
        accept = f". To overrule this, add to `{name}`: accept: {{{doubt.check}: [{doubt.column}]}}"
        problems.append(
            f"{path}, column {doubt.column!r}{where} {doubt.problem}. {_FIXES[doubt.check]}"
            + (accept if optional else ".")
        )
    return problems
