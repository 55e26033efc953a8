"""What a column's name suggests."""

import re

from lib.data.study import Timing

_NUMBER = r"(id|no|nr|num|number|key|code|ref|identifier)"
_ID = re.compile(
    r"\b(id|mrn|urn?|ssn|nhs|no|num|number|key|(record|patient|subject|case)id)\b",
)
_PATIENT = re.compile(
    rf"((unique|study|anon\w*|pseudo\w*) )?((patient|subject|subj|person|participant|pat|pt)"
    rf"( ?{_NUMBER})?|(mrn|urn|ssn|nhs|nhi|chi|pid|usubjid)( ?{_NUMBER})?"
    r"|(medical record|hospital|unit record) (no|num|number))"
)
_GROUP = re.compile(
    r"surgeon|consultant|doctor|physician|provider|an(a)?esthet|site|cent(re|er)|clinic|ward|bed"
    r"|hospital id|practice|theatre|room|diagnos|procedure|device|drug|street|house"
)
_MEASUREMENT = re.compile(
    r"\b(age|weight|height|bmi|bsa|(lv)?ef|creat\w*|e?gfr|hb|[sd]?bp|pressure|rate|score|time"
    r"|years?|days?|hours?|min(ute)?s?)\b"
)
_SCORE = re.compile(
    r"euro ?score|\b(es ?(2|ii)|sts|prom|predmort|parsonnet|acef|saps|apache|sofa|grace|timi)\b"
    r"|\brisk score\b|\b(predicted|expected) (risk|mortality)\b|\b(mortality|death) risk\b"
)
_BEFORE = re.compile(
    r"\b(pre|pre ?op\w*|prior|prev\w*|past|before|history|hx|baseline|planned|expected|predicted"
    r"|family|risk|(euro)?score|sts mortality|on admission|at admission|chronic|home)\b"
)
_SPAN = r"(time|times|duration|length|min|mins|minutes|h|hr|hrs|hours?|days?|nights)"
_DURING = re.compile(
    r"\b(intra ?op\w*|cardiopleg\w*|dhca|circ\w* arrest|blood loss|ebl|xct|cpbt|tcpb)\b|clamp"
    rf"|^(total )?(cpb|bypass|acct|cct)(?<!^bypass)( {_SPAN})?$|\bpump run\b"
    rf"|\bskin to skin\b|^or {_SPAN}\b|\b{_SPAN} ?(on|of|in) ?(cpb|ecc|bypass|pump|theatre)\b"
    rf"|\b(cpb|ecc|bypass|pump|perfus\w*|acc|axc|ao ?x|ischa?emi\w*|op|operat\w*|surg\w*"
    rf"|procedure|theatre|ana?esth\w*) ?(?!day\b|hour\b|h\b)({_SPAN}|tm)\b(?! of day)"
    r"|\b(duration|length) of (the )?(operation|surgery|bypass|cpb|procedure|ana?esthesia)\b"
)
_UNIT = r"([cs]?icu|itu|ccu|hdu|intensive care( unit)?|hosp\w*)"
_SUPPORT = r"(vent|ventilat\w*|intub\w*|inotrop\w*)"
_AFTER = re.compile(
    r"\b(post ?(op\w*|surg\w*|proc\w*)|post creat\w*|creat\w* post|poaf"
    r"|after (surgery|op\w*)|pod ?\d+|los|(lengthof)?stay|discharg\w+ \w+|disposition"
    r"|at discharge|readm\w*|re ?intub\w*|extub\w*|re ?explor\w*|re ?op\w* (for )?bleed\w*"
    r"|chest tube|p?rbcs? units|prolonged vent|i?mv (hours|hrs|days)|to discharge"
    r"|return to (theatre|or|icu)|transfus\w*|drain\w*"
    r"|delirium|survival|follow ?up|fu ?(time|yrs|years|days)|death|died|dead|mortality"
    r"|new (?!york|patient)\w+|ventilation)\b|^((any|major) )?complications?$"
    rf"|\b({_UNIT}|{_SUPPORT}) ?(in |total )?(los|{_SPAN})\b"
    rf"|\b{_SPAN} ?(in|on|of) ?(the )?({_UNIT}|{_SUPPORT})\b"
    rf"|\b{_SPAN} (icu|itu|vent|ventilated)\b"
)


def words(name: str) -> str:
    """A name as lower-case words.

    >>> words("MechVentDuration"), words("ICU_hours (h)"), words("PatientID"), words("CPBTime")
    ('mech vent duration', 'icu hours h', 'patient id', 'cpb time')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def named_like_id(name: str) -> bool:
    """Not if it counts something, as "number of grafts" and "platelet number" do."""
    counts = re.search(r"\b(no|num|number) of\b|platelet|cell|cyte", words(name))
    return bool(_ID.search(words(name))) and not counts


def named_like_patient(name: str) -> bool:
    """A bare PT is a prothrombin time."""
    return bool(_PATIENT.fullmatch(words(name))) and words(name) != "pt"


def named_like_key(name: str, distinct: float) -> bool:
    """Whether the name alone shows that its repeats are of one patient. `distinct` is a share."""
    text = words(name)
    if named_like_patient(name) or re.fullmatch(r"((record|case|study|unique) ?)?id", text):
        return True
    if _GROUP.search(text) or not named_like_id(name):
        return False
    return distinct > (0.15 if "id" in text.split() else 0.5)


def named_like_measurement(name: str) -> bool:
    return bool(_MEASUREMENT.search(words(name)))


def named_like_score(name: str) -> bool:
    return bool(_SCORE.search(words(name)))


def timing_by_name(name: str) -> Timing | None:
    """When a column seems to become known, if that is after the operation starts."""
    text = words(name)
    if _BEFORE.search(text) and not re.search(r"\b(post|intra) ?op", text):
        return None
    return "after" if _AFTER.search(text) else "during" if _DURING.search(text) else None
