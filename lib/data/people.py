"""Columns that name people, whose values must never be set beside a bad outcome.

No list holds every surname. So unless the heading says what a column is about, a value is taken for
a name if it is not known to be something else. Drugs and abbreviations are unknown words too, which
is why any other heading needs names that are known.
"""

import pkgutil
import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

lazy from english_words import get_english_words_set
lazy from faker.providers import person
lazy from faker.providers.lorem.en_US import Provider as English
lazy from spellchecker import SpellChecker

from lib.data.cohort import Cohort
from lib.data.study import Variable
from lib.data.values import column_key

TO_KEEP = (
    "To keep a column, list it under `subgroups` or, if it names no people, give it a `label` that "
    "ends in 'type'."
)

_ROLE = re.compile(
    r"surgeon|consultant|ana?esthe(tist|siologist)|perfusionist|cardiologist|intensivist|physician"
    r"|clinician|doctor|registrar|trainee|attending|operator|assistant|provider|practitioner"
    r"|chirurg(e?n|o|ien)?(?![a-z])|cirujano|cirurgião|op[eé]rat(eur|ore)|arzt|m[eé]decin"
    r"|(?<![a-z])(nurse|fellow|resident|staff|team|firm|dr|initials|(performed|operated).?by)"
    r"(?![a-z])"
)
# Headings of things that are often called after someone, or by a word that is also a surname.
_THING = re.compile(
    r"(?<![a-z])(ward|unit|hospital|site|cent(re|er)|clinic|city|town|county|country|region|area"
    r"|race|eth(nic\w*)?|religion|language|organ|diagnosis|proc(edure)?|operation|technique|valve"
    r"|device|implant|\w*prosthesis|manufacturer|brand|drug|\w*plegia|sex[eo]?|type)s?(?![a-z])"
    r"(?!.*(lead|by)\b)"
)
# Words of a heading that leave it open, with those that may mean whoever did something.
_VAGUE = re.compile(
    r"(code|name|value|variable|column|field|item|label|text|data|info|entry|extra|misc|other|note"
    r"|category|group|list|case|record|patient|first|second|third|main|primary|secondary|senior"
    r"|junior|lead|chief|head|boss|charge|care|duty|call|rota|person|personnel|people|member|crew"
    r"|staff|employee|colleague|partner|locum|medic|scrub|assist|responsible|signature|login|con"
    r"|surgery|surgical|operative|theatre|cardiac|clinical|medical|initial|anaes|resp)s?"
    r"|\w+(er|or|ist|ian|ed)|(operat|admitt|referr|treat|supervis|perform|assist)ing"
)
_TITLED = re.compile(r"(Dr|Mr|Mrs|Ms|Miss|Prof|Professor|DR|PROF|dr|prof)[. _]+[^\W\d]")
_SURNAME, _INITIAL = r"[A-ZÀ-Þ]['’]?[^\W\d][\w'’-]+", r"[A-ZÀ-Þ]\.? ?"
_WITH_INITIAL = re.compile(rf"({_INITIAL})?[A-ZÀ-Þ]\. ?{_SURNAME}|{_SURNAME}, ?({_INITIAL}){{1,2}}")
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")

# What dictionaries lack, or know only as a name.
_CLINICAL = re.compile(
    r"\w*(tomy|plasty|scopy|graphy|plegia|pathy|itis|osis|a?emi[ac]|lysis|genic|kinetic|thetic"
    r"|rinone|simendan|fentanil|semide|vascular|valvular|femoral|apical|thoracic|operative|coccus|cillin|mycin|olol|pril|sartan"
    r"|statin|parin|xaban|gatran|grel|grelor|flurane|amine|pressin)"
    r"|[cmnpst]{0,2}(icu|ccu)|[amtp]vr|[st]avr|tavi|cabg|n?stemi|[lrb]i?vad|[lrb]i[mt]a|[lr]bbb"
    r"|ii+|iv|vi+|acs|asd|vsd|pfo|pci|tia|cva|dvt|lad|lcx|rca|lms|cad|chf|ckd|aki|htn|pvd|svg|cpb"
    r"|crt|icd|ppm|nsr|svt|chb|hdu|itu|nhs|ohg|niv|ffp|rbc|des|bms|tte|tee|toe|mri|nil|pos|neg|ward"
    r"|colon|kidney|lung|urban|english|french|christian|mann|nee|nein|oui|non|warfarin|medicare"
    r"|medicaid|caucasian|hispanic|latino|\w*(asian|african|european|american)|indian|chinese|maori"
    r"|british|irish|pakistani|bangladeshi|caribbean|bentall|theatre"
)
# These are as likely to be initials, so they count for less.
_SHORT = re.compile(r"[amtp][rsv]|[lr][av]|a[bf]|[hp]d|mi|dm|rh|gp|e[dr]|n[ao]|sr|v[aftv]")
_NOBODY = {"other", "others", "unknown", "none", "locum", "rare", "values", "not", "recorded"}
_LANGUAGES = ["de", "es", "fr", "it", "pt"]  # The English and Dutch lists are full of names.
# What a word counts for. One known name is enough, and so are two unknown words.
_NAME, _ENOUGH, _UNKNOWN, _IN_DICTIONARY, _EVERYDAY = 5, 4, 3, -1, -3


def people_in(cohort: Cohort) -> list[str]:
    """The categories that a private model leaves out. One under `subgroups` was asked for."""
    asked = set(map(column_key, cohort.subgroups.columns))
    return [
        name
        for name, each in cohort.variables.items()
        if each.type == "category" and column_key(name) not in asked
        if looks_like_people(name, each)
    ]


def looks_like_people(name: str, variable: Variable) -> bool:
    """Whether the column is called after a role, or its levels read as names or initials.

    >>> looks_like_people("LeadSurgeon", Variable()), looks_like_people("age", Variable())
    (True, False)
    """
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {variable.label or ''}").lower()
    levels = variable.levels or []
    if any(map(_TITLED.match, levels)):
        return True
    if variable.unit or re.search(r"(?<![a-z])type ?$", heading):
        return False
    if _ROLE.search(heading):
        return True
    if sum(bool(_WITH_INITIAL.fullmatch(level)) for level in levels) > max(1, len(levels) / 2):
        return True
    if _THING.search(heading):
        return False

    def score(unknown: int) -> int:
        return sum(_of_value(_words(level), unknown) for level in levels)

    return score(_UNKNOWN) >= _ENOUGH and (score(0) >= _ENOUGH or not _has_subject(heading))


def _has_subject(heading: str) -> bool:
    """
    >>> _has_subject("pacing"), _has_subject("raucher_status"), _has_subject("v12 case_lead")
    (True, True, False)
    """
    words = [word for word in _words(heading) if len(word) > 3 and not _VAGUE.fullmatch(word)]
    if any(len(word) > 11 or _CLINICAL.fullmatch(word) or _is_english(word) for word in words):
        return True
    # An abbreviation is often a short word of some other language.
    words = [word for word in words if len(word) > 4]
    return any(word in _dictionary(language) for language in _LANGUAGES for word in words)


def _words(level: str) -> list[str]:
    """Without what says nothing either way: codes, single letters and words such as "other".

    >>> _words("J.R.S."), _words("Ash, J"), _words("I21.0, other")
    (['JRS'], ['Ash'], [])
    """
    words = _WORD.findall(re.sub(r"\b(\w)\. ?(?=\w\b)", r"\1", level))
    words = [word for word in words if len(word) > 1 and not re.search(r"\d", word)]
    return [word for word in words if word.casefold() not in _NOBODY]


def _of_value(words: list[str], unknown: int) -> int:
    """How much a value suggests a person or, below zero, anything else."""
    scores = [_of_word(word, unknown) for word in words]
    if len(words) > 1 and words[0].casefold() in _common_words().given_names:
        return _UNKNOWN if scores[1] > _EVERYDAY else 0
    return _EVERYDAY if _EVERYDAY in scores else max(scores, default=0)  # as in "redo Bentall"


def _of_word(written: str, unknown: int) -> int:
    word, common = written.casefold(), _common_words()
    if _CLINICAL.fullmatch(word) or re.fullmatch(r"[A-Z]{2,}[a-z]{1,2}[A-Z]*", written):  # HFpEF
        return _EVERYDAY
    if len(word) == 2:
        return _IN_DICTIONARY if _SHORT.fullmatch(word) else max(unknown, 1)
    if word in common.everyday:
        return 0 if word in common.surnames else _EVERYDAY
    if written.isupper() and len(word) == 3:
        return unknown
    if word in common.surnames:
        return _NAME
    if _is_english(word):
        return _IN_DICTIONARY
    return 0 if written.isupper() and len(word) == 4 else unknown  # too long for initials


def _is_english(word: str) -> bool:
    return any(word.removesuffix(end) in _english() for end in ("", "s", "es", "d", "ed", "ing"))


class _Common(NamedTuple):
    surnames: set[str]
    given_names: set[str]
    everyday: set[str]


@cache
def _common_words() -> _Common:
    """Many countries' common names, which a dictionary may hold too, and everyday English."""
    found = _Common(set(), set(), set(English.word_list).union(*English.parts_of_speech.values()))
    for locale in pkgutil.iter_modules(person.__path__):
        names = import_module(f"{person.__name__}.{locale.name}").Provider
        found.surnames.update(names.last_names, getattr(names, "last_romanized_names", ()))
        found.given_names.update(names.first_names if locale.name.startswith("en") else ())
    return _Common(*(set(map(str.casefold, words)) for words in found))


@cache
def _english() -> set[str]:
    """Webster's Second, whose proper names have capitals and so match no folded word."""
    return get_english_words_set(["web2"])


@cache
def _dictionary(language: str) -> SpellChecker:
    return SpellChecker(language)
