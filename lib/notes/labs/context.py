"""Decide from the words before a name whether its numbers are results of the patient's blood.

Each function looks back a fixed distance, which keeps reading linear in the text.
"""

import re

from lib.notes.labs import statement, words
from lib.notes.labs.clause import Number

LOOK_BACK = 60
SPECIMEN_REACH = 240
SENTENCE_END = re.compile(r"[.!?](?!\d)|\n")

OR_BEYOND = re.compile(r"%? or (?:less|more|lower|higher|greater|above|below)")
# These are searched for in the few words before a name.
CONDITION = re.compile(
    r"\b(?:if|unless|until|when|for|goal|target|keep|maintain|hold|transfuse|call|avoid|patients"
    r"|contraindicated|criteri(?:a|on)|defined|consider|notify|requires?|eligible|indicated"
    r"|qualif(?:y|ies)|recommend(?:s|ed)?|guidelines?|should|would)\b[^.;\n]*$"
)
CHANGE = re.compile(
    rf"(?:\b(?:{words.any_of(words.CHANGE_NOUNS)}) (?:in|of)(?: (?:the|his|her|serum|lv))*"
    r" |\bdelta[ -]|[δ∆] ?)$"
)
WITHDRAWN = re.compile(
    r"[a-z/% ,(-]{0,40}?\b(?:wrong patient|in error|lab error|erroneous|spurious|disregard)"
)
TEXTBOOK = re.compile(r"(?<!his )(?<!her )\bnormal (?:(?:range|values?) (?:of|for) )?$")
ORDER = re.compile(r"\b(?:check|recheck|repeat|monitor|next) $")
DERIVED = re.compile(
    r"\b(?:e?gfr(?:cr)?|crcl|filtration rate|clearance|ckd.?epi|mdrd|cockcroft|ratio|excretion)"
    r",?(?:(?!\b(?:and|with|but|normal|stable)\b)[a-z ()\[_-]|20[012]\d){0,40}(?:\([a-z -]++, )?$"
)
DENOMINATOR = re.compile(r"(?:/|\bper )(?:m?g|gram|m?mol)(?: of)? $")
NUMERATOR = re.compile(r"(?<![/\w])[a-z]{2,}/$")
# A sentence with no word of the rules above is spared their searches.
CUES = words.CHANGE_NOUNS | words.word_set(
    """normal δ ∆ gfr egfr gfrcr egfrcr filtration clearance ckd ckdepi mdrd cockcroft ratio
    excretion crcl check recheck repeat monitor next"""
)

_SPECIMEN = words.any_of(words.SPECIMENS)
_STUDIES = r"(?:studies|lytes|electrolytes|(?:bio)?chemistr(?:y|ies)|analysis|indices|sample|spot)"
_FLUID_TESTS = words.word_set(
    """creatinine creat cr urea urean protein totpro osm osmo osmolality ldh ld amylase lipase ph
    cholesterol triglycerides microalbumin hours color colour appearance volume"""
)
_INTRODUCTIONS = words.word_set(
    """fluid effusion output collection random dipstick labs test tests testing result results was
    were sent for which notable significant showed shows showing revealed demonstrated had
    contained a an the total high elevated"""
)
URINE = ("urin", "ua", "una")
# A specimen heads results only if a test follows it: "ascites, creatinine 2" is about blood.
SPECIMEN_HEADING = re.compile(
    rf"""(?: (?:{_SPECIMEN})[ ](?:fluid|{_STUDIES})\b[^,.;\n]{{0,60}}?
           | urine(?:[ ]with|:[ ][a-z]++,) | una[ :<=]++\d++ | (?:{_SPECIMEN})\b )
    (?P<gap>(?: (?:/|[ ]and[ ]|[ ]to[ ])(?:serum|plasma)
      | [\s:=)-] | (?<=\d), | \([^()\n]{{0,30}}\) | ,[ ](?:random|spot) | \d\d?/[\d/]{{1,7}}
      | (?:{_STUDIES}|{words.any_of(_INTRODUCTIONS)})\b
    ){{1,20}}+)
    (?:$|(?:{words.any_of(_FLUID_TESTS | words.OTHER_LABS)})\b|[a-z]++-\d)""",
    re.VERBOSE,
)
BACK_TO_BLOOD = re.compile(
    r"[.!?](?!\d)|\n[ \t]*+\n|:[ \t]*+\n|\d:\d\d|\b(?:serum|plasma|bloods?(?! cell)|labs"
    r"|laboratory|bmp|cmp|cbc|fbc|u&es?|scr|bun|baseline|platelets|plt)\b"
)
CREATININE = re.compile(
    r"\b(?:creatinine|creat|cr)\b[a-z :=.-]{1,12}+(\d++(?:\.\d+)?)(?:(?:/| and )(\d++(?:\.\d+)?))?"
)
WRAPPED_RESULTS = re.compile(r"[a-z]-[\w.<>*]++ *+\n")


def is_reported(text: str, start: int, left: str, first: Number, estimated: bool) -> bool:
    """Whether a name's first number is a result, and not a threshold, a change or a quotient.

    What is `estimated` is often reported as a bound. What a laboratory measures seldom is, so
    its bound is more likely to be a rule.
    """
    bound = not words.COMPARISONS.isdisjoint(first.before) or OR_BEYOND.match(text, first.end)
    if (bound and CONDITION.search(left)) or WITHDRAWN.match(text, first.end):
        return False
    if bound and not estimated and not _states_a_fact(left, first):
        return False
    could_be_time = first.size % 1 == 0 and not first.unit
    if could_be_time and first.before == ["at"] and first.size <= 24:
        return False
    if left.endswith(("g ", "gram ", "mol ", "of ")) and DENOMINATOR.search(left[-14:]):
        return False
    sentence = statement.sentence_before(text, start)
    if not statement.is_report(text, sentence, first):
        return False
    if CUES.isdisjoint(sentence):
        return True
    if first.before[:1] == ["is"] and TEXTBOOK.search(left):
        return False
    # "Repeat Cr 1400" gives a time.
    if could_be_time and (first.before == ["at"] or first.size >= 1000) and ORDER.search(left):
        return False
    if CHANGE.search(left) and {"to", "from", "at", "(", ",", "now"}.isdisjoint(first.before):
        return False
    # "GFR from a creatinine of 1.4" gives a creatinine, and "GFR (creatinine) 43" does not.
    return not (DERIVED.search(left) and first.unit is None and first.before[:1] != ["of"])


def _states_a_fact(left: str, number: Number) -> bool:
    """Whether the clause tells of the past, or has only the words that usually go with a result."""
    clause = {*re.split(r"[,.;:(\n\d]", left)[-1].split(), *number.before}
    told = {"was", "had", "found", "came", "presented", "admitted", "arrived"} & clause
    return bool(told) or clause <= words.FAMILIAR


def unit_of_bare_urea(text: str, urea: Number) -> str | None:
    """Urea is molar if the creatinine beside it is. 30 is normal in mg/dL, grave in mmol/L."""
    if not 15 <= urea.size <= 80:
        return None
    for match in CREATININE.finditer(text, max(urea.start - LOOK_BACK, 0), urea.end + LOOK_BACK):
        # In "urea/creatinine 30/1.1" the first number is the urea itself.
        creatinine = match[2] if match.start(1) == urea.start else match[1]
        if creatinine and float(creatinine) >= 0.5:
            return "mg/dL" if float(creatinine) < 30 else "mmol/L"
    return None


def other_specimen(text: str, specimens: list[int], start: int, end: int) -> re.Match[str] | None:
    """The heading, if the name at `text[start:end]` is among results for urine or another fluid.

    `specimens` are the places where the text has named one so far.
    """
    for specimen in reversed(specimens[-3:]):
        if start - specimen > SPECIMEN_REACH:
            break
        heading = SPECIMEN_HEADING.match(text, specimen, start)
        if heading is None or BACK_TO_BLOOD.search(text, heading.end("gap"), end):
            continue
        results = text[heading.end("gap") : start]
        if "\n" not in results or "\n" in heading["gap"] or WRAPPED_RESULTS.search(results):
            return heading
    return None


def of_another_site(
    text: str, start: int, end: int, others: re.Pattern[str], own: re.Pattern[str]
) -> bool:
    """Whether the sentence is about another organ, as in "HIDA scan showed an EF of 20%"."""
    reach = max(start - 2 * LOOK_BACK, 0)
    if not others.search(text, reach, start):
        return False
    sentence = " " + SENTENCE_END.split(text[reach:start])[-1]
    sentence += text[start:end]
    sites = list(others.finditer(sentence))
    if not sites:
        return False
    before, after = sentence[: sites[-1].start() + 1], sentence[sites[-1].end() :]
    one_of_several = "," in after or before.endswith((" and ", "/"))
    return not own.search(sentence if one_of_several else after)
