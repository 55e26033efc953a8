"""Cohorts without the checks for likely mistakes, which a tiny test table would fail."""

from lib.data.load import load_section
from lib.data.problems import noting, refuse
from lib.data.selection import select


def load_unchecked(study):
    """The study's one section. Only what cannot be read is refused."""
    section, problems = study.registry or study.notes, []
    with noting(problems):
        dataset = load_section(study, section, select(section, problems), problems)
    refuse(section, [each for each in problems if not getattr(each, "check", None)])
    return dataset
