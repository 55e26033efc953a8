"""Mistakes that make a study wrong. Only the study file's `accept` overrules one."""

from collections.abc import Iterator

from lib.data.cohort import Cohort, Dataset
from lib.data.load import load_section
from lib.data.outcomes import non_events, source_columns
from lib.data.problems import Problem, Problems, noting, refuse, some
from lib.data.selection import Selection, select
from lib.data.study import Notes, Registry, Study
from lib.data.suspects.columns import gives_away
from lib.data.suspects.lookalikes import lookalike_rows
from lib.data.suspects.names import timing_by_name
from lib.data.suspects.notes import cut_short, telling_phrase, without_words
from lib.data.suspects.rows import repeated_patients
from lib.data.table import column_key, found_in
from lib.errors import InputError

FOLDS = 5
# Two in each fold: an inner split needs some too.
MIN_EVENTS = 2 * FOLDS


def require_sound(study: Study) -> dict[str, Dataset]:
    """Load the study's sections, as "registry" and "notes", or refuse with all that is wrong."""
    datasets, refusals = {}, []
    for name in ("registry", "notes"):
        if section := getattr(study, name):
            try:
                datasets[name] = _sound_section(study, section)
            except InputError as error:
                refusals.append(str(error))
    if refusals:
        raise InputError("\n".join(dict.fromkeys(refusals)))
    return datasets


def rarer_class(cohort: Cohort, outcome: str) -> int:
    """How many patients had the outcome, or did not: whichever is fewer."""
    return min(cohort.patients[cohort.outcomes[outcome] == flag].nunique() for flag in (0, 1))


def _sound_section(study: Study, section: Registry | Notes) -> Dataset:
    problems: Problems = []
    with noting(problems):
        selections = select(section, problems)
        problems += _shared_patients(section, selections)
        dataset = load_section(study, section, selections, problems)
        problems += _few_events(dataset.development, selections["development"])
        if isinstance(section, Notes):
            problems += _of_notes(section, dataset)
        else:
            problems += _of_predictors(study, section, dataset.development)
    accepted = {(check, column_key(n)) for check, names in section.accept.items() for n in names}

    def is_accepted(problem: Problem | InputError) -> bool:
        return (
            isinstance(problem, Problem) and (problem.check, column_key(problem.column)) in accepted
        )

    refuse(section, [problem for problem in problems if not is_accepted(problem)])
    return dataset


def _shared_patients(
    section: Registry | Notes, selections: dict[str, Selection]
) -> Iterator[Problem]:
    development, external = selections["development"], selections.get("external")
    one_each = development.table.take(~development.patients.duplicated().to_numpy())
    text = section.text if isinstance(section, Notes) else None
    ignored = [name for name in (section.id, section.patient, section.date, text) if name]
    for search in (repeated_patients, lookalike_rows):
        if repeated := search(one_each, source_columns(section.outcomes), ignored):
            yield repeated
            break
    if external and section.patient and section.patient in external.table:
        known = development.patients.str.lower()
        # Two hospitals may number patients alike, so only the user can tell if these are the same.
        if shared := found_in(external.patients.str.lower(), known).sum():
            problem = f"has a development patient's number in {shared:,} of its rows"
            fix = "If they are the same people, remove them from the external table"
            yield Problem("overlap", section.patient, problem, fix, cohort="external")


def _few_events(cohort: Cohort, rows: Selection) -> Iterator[Problem]:
    for outcome, labels in cohort.outcomes.items():
        if (count := rarer_class(cohort, str(outcome))) < MIN_EVENTS:
            side = "with" if labels.mean() <= 0.5 else "without"
            fix = "Remove the outcome, join it to others with `any_of`, or add rows"
            if (source := rows.sources.get(str(outcome))) and source.positive and not labels.any():
                fix = f"Correct its `positive`: it holds {some(non_events(rows.table, source))}"
            yield Problem(
                # A fold with no event has no AUC, whatever the user accepts.
                "few_events" if count >= FOLDS else None,
                str(outcome),
                f"has too few events for {FOLDS} folds: {count} patients {side} the outcome, and "
                f"{MIN_EVENTS} are needed",
                fix,
            )


def _of_predictors(study: Study, section: Registry, cohort: Cohort) -> Iterator[Problem]:
    for_all = [each.name for each in section.outcomes if not each.include]
    known = cohort.outcomes.filter(for_all).notna()
    for name, variable in cohort.variables.items():
        if problem := gives_away(name, cohort.data[name], cohort.outcomes):
            yield problem
        timing = timing_by_name(name) or timing_by_name(variable.label or "")
        if timing and not variable.timing and study.predict_at not in (timing, "after"):
            problem_ = f"has no `timing`, and by its name is known only {timing} surgery"
            fix = "Say when it is known: `before`, `during` or `after`"
            yield Problem(None, name, problem_, fix, {"timing": timing})
        together = known[cohort.data[name].notna()].any()
        if never := together.index[~together].tolist():
            fix = "Put each patient's predictors and outcomes in one row, or add it to `exclude`"
            yield Problem("empty", name, f"is empty wherever {never[0]!r} is known", fix)


def _of_notes(section: Notes, dataset: Dataset) -> Iterator[Problem]:
    notes, labels = dataset.development.data["text"], dataset.development.outcomes.iloc[:, 0]
    yield from filter(None, [telling_phrase(section.text, notes, labels)])
    yield from filter(None, [cut_short(section.text, notes), without_words(section.text, notes)])
