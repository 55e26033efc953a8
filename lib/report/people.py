"""Columns that name people, whose values must never be set beside a bad outcome."""

import re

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


def looks_like_people(name: str, variable: Variable) -> bool:
    """Whether the column is called after a role, or most of its levels read as names or initials.

    It errs towards yes. Bare surnames under a heading that names no role cannot be recognised.

    >>> looks_like_people("LeadSurgeon", Variable()), looks_like_people("age", Variable())
    (True, False)
    """
    heading = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {variable.label or ''}")
    levels = variable.levels or []
    if _ROLE.search(heading.lower()) or any(map(_TITLED.match, levels)):
        return True
    names = [level for level in levels if _NAME.fullmatch(level)]
    return len(names) > max(1, len(levels) / 2) and not any(map(_CLINICAL.search, levels))
