"""Columns that name people, whose values must never be set beside a bad outcome."""

import pkgutil
import re
from functools import cache
from importlib import import_module

lazy from faker.providers import person
lazy from faker.providers.lorem.en_US import Provider as English

from lib.data.study import Variable

_ROLE = re.compile(
    r"surgeon|consultant|ana?esthe(tist|siologist)|perfusionist|cardiologist|intensivist|physician"
    r"|clinician|doctor|registrar|trainee|attending|operator|assistant|provider|practitioner"
    r"|(?<![a-z])(nurse|fellow|resident|staff|team|firm|dr|name|initials|(performed|operated).?by)"
    r"(?![a-z])"
)
_TITLED = re.compile(r"(Dr|Mr|Mrs|Ms|Miss|Prof|Professor|DR|PROF|dr|prof)[. _]+[^\W\d]")
_SURNAME, _INITIAL = r"[A-ZÀ-Þ]['’]?[^\W\d][\w'’-]+", r"[A-ZÀ-Þ]\.? ?"
_NAME = re.compile(
    rf"({_INITIAL}){{2,3}}"  # JS, J.R.S.
    rf"|({_INITIAL}){{1,2}}[. ]{_SURNAME}"  # J. Smith
    rf"|{_SURNAME},? ({_INITIAL}){{1,2}}"  # Smith, J
    rf"|{_SURNAME},? {_SURNAME}"  # Jane Smith
)
# Words that mark a column of abbreviations or capitalised phrases as clinical.
_CLINICAL = re.compile(
    r"\b(cabg|[amtp]vr|pci|tia|cva|mi|[cs]?icu|ccu|ii|iii|iv|lad|rca|af|no|yes|valve|aortic|mitral"
    r"|type|class|grade|stage|group|ward)\b",
    re.IGNORECASE,
)
# Headings of things that are often called after someone, or by a word that is also a surname.
_THING = re.compile(
    r"(?<![a-z])(ward|unit|hospital|site|cent(re|er)|clinic|city|town|county|country|region|area"
    r"|race|ethnic\w*|religion|language|organ|diagnosis|procedure|operation|technique|valve|device"
    r"|implant|prosthesis|manufacturer|brand|drug)s?(?![a-z])(?!.*(lead|by)\b)"
)
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_NOT_SURNAMES = {"ward", "colon", "kidney", "lung", "lima", "urban", "english", "french"}
_NOT_SURNAMES |= {"christian", "mann", "ja", "nee"}
_NOBODY = {"other", "others", "unknown", "none"}


def looks_like_people(name: str, variable: Variable) -> bool:
    """Whether the column is called after a role, or its levels read as names or initials.

    It errs towards yes.

    >>> looks_like_people("LeadSurgeon", Variable()), looks_like_people("age", Variable())
    (True, False)
    """
    levels = variable.levels or []
    names = [level for level in levels if _NAME.fullmatch(level)]
    if len(names) > max(1, len(levels) / 2) and not any(map(_CLINICAL.search, levels)):
        return True
    return names_people(name, variable)


def names_people(name: str, variable: Variable) -> bool:
    """The same on firmer evidence: a role, a title or known surnames, and not just capitals."""
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {variable.label or ''}").lower()
    levels = variable.levels or []
    if _ROLE.search(heading) or any(map(_TITLED.match, levels)):
        return True
    return not _THING.search(heading) and _are_surnames(levels)


def _are_surnames(levels: list[str]) -> bool:
    """A list knows only about half of a unit's surnames, so a few that it knows are enough.

    They must outnumber the clinical and everyday words. One such as White counts for neither.
    """
    words = [max(found, key=len).casefold() for each in levels if (found := _WORD.findall(each))]
    words = [word for word in words if len(word) > 1 and word not in _NOBODY]
    if not words:
        return False
    surnames, everyday = _word_lists()
    names = sum(word in surnames and word not in everyday for word in words)
    others = sum(word in everyday and word not in surnames for word in words)
    others += sum(bool(_CLINICAL.search(level)) for level in levels)
    return names > others and names >= len(words) / 5


@cache
def _word_lists() -> tuple[set[str], set[str]]:
    """Many countries' common surnames, and everyday English words."""
    surnames: set[str] = set()
    for locale in pkgutil.iter_modules(person.__path__):
        names = import_module(f"{person.__name__}.{locale.name}").Provider
        surnames.update(names.last_names, getattr(names, "last_romanized_names", ()))
    everyday = set(English.word_list).union(*English.parts_of_speech.values())
    return set(map(str.casefold, surnames)) - _NOT_SURNAMES, set(map(str.casefold, everyday))
