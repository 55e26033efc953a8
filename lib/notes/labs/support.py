"""Decide whether a name with other meanings, such as CR, is the lab's where no unit says so."""

import re

from lib.notes.labs import words
from lib.notes.labs.clause import Number

REACH = 40
_CHEMISTRY = words.word_set(
    """na sodium k potassium cl chloride co2 hco3 bicarb bicarbonate bun urea urean ur creatinine
    creat cr gfr egfr"""
)
_OTHERS = words.OTHER_LABS | {"hb", "hgb", "hemoglobin", "haemoglobin"}
_PANEL = rf"\b(?:{words.any_of(words.PANELS)}|labs|bloods|renal(?: function)?|aki|ckd)\W{{1,3}}$"


def _neighbours(tests: frozenset[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for another result just before a name, and just after its number."""
    result = rf"\b(?:{words.any_of(tests)})\b[ :=<>+-]{{1,4}}(?:(?:of|was|is) )?\d"
    return (
        re.compile(rf"{result}(?:[^.\n]|\.\d){{0,24}}\n?$|{_PANEL}"),
        re.compile(rf"(?:[^.\n]|\.\d){{0,16}}?\n?{result}"),
    )


CHEMISTRY_BEFORE, CHEMISTRY_AFTER = _neighbours(_CHEMISTRY)
LAB_BEFORE, LAB_AFTER = _neighbours(_CHEMISTRY | _OTHERS)
WORD_BEFORE = re.compile(r"([^\W\d_]{2,})[ (-]{1,2}$")
WORD_AFTER = re.compile(r"(?:[-/]\d{1,3})?[ -]?([a-z]++)")
DOSING = re.compile(
    r"(?:/\d{1,3})?,? (?:at (?:night|bedtime)|nocte|mane|nightly|od|bd|tds|qds|qid|prn|hs|q[\dap]"
    r"|once (?:a|daily)|twice|every|topical|cream|lotion|ointment|gel|caps|to (?:both|the|feet))"
)
# Cr is also chromium, which is measured with other metals. CO is cardiac output.
METALS = re.compile(
    r"\bCo\b(?!-(?!Cr))|(?i:\b(?:cobalt|chrom|nickel|titanium|selenium|metal|trace element))"
)
KNOWN = (
    words.FAMILIAR
    | words.STOPS
    | words.OTHER_TESTS
    | _CHEMISTRY
    | _OTHERS
    | words.PANELS
    | {"bloods", "aki", "ckd"}
)


def supports_ambiguous(note: str, text: str, name: slice, number: Number, usual: bool) -> bool:
    """For a name that is often the lab's: one sign will do, unless the number looks like a dose.

    `text` is `note` in lower case. `usual` says that the name has the lab's usual capitals.
    """
    whole = text[number.start : number.end].isdigit()
    if _is_strength(number) and DOSING.match(text, number.end):
        return False
    if text[name] == "cr" and METALS.search(note, max(name.start - REACH, 0), number.end + REACH):
        return _beside_chemistry(text, name, number)
    branded = _follows_brand(note, name, number, usual)
    if branded and _is_strength(number):
        return False
    # "CR was achieved in 12.5", "urea (Carmol) 20".
    strange = any(word.isalpha() and word not in KNOWN for word in number.before)
    if not (whole or branded or strange):
        return True
    if LAB_BEFORE.search(text, max(name.start - REACH, 0), name.start):
        return True
    if LAB_AFTER.match(text, number.end):
        return True
    if branded or strange or (note[name].isupper() and not usual):
        return False
    following = WORD_AFTER.match(text, number.end)
    counts_word = following and not _is_known(following[1])
    if counts_word and (not usual or number.size <= 6 or _is_strength(number)):
        return False
    # CR1 and Cr-51 are names.
    gap = text[name.stop : number.start]
    if gap == "-" or (not gap and number.size < 10):
        return False
    previous = WORD_BEFORE.search(text, max(name.start - REACH, 0), name.start)
    linked = not words.LINKS.isdisjoint([*number.before, previous[1] if previous else ""])
    # Grades, seconds and counts are small.
    return usual or linked or number.size > 6


def supports_unlikely(text: str, name: slice, number: Number, usual: bool) -> bool:
    """For a name that usually means something else: only chemistry or a lab's precision will do."""
    if not words.COMPARISONS.isdisjoint(number.before):
        return False
    # Seconds and doses of radiation have one decimal at most.
    decimals = text[number.start : number.end].partition(".")[2]
    if (usual and decimals) or (len(decimals) == 2 and number.size % 0.25):
        return True
    return _beside_chemistry(text, name, number, after=usual or number.size > 6)


def _beside_chemistry(text: str, name: slice, number: Number, after: bool = True) -> bool:
    if CHEMISTRY_BEFORE.search(text, max(name.start - REACH, 0), name.start):
        return True
    return after and bool(CHEMISTRY_AFTER.match(text, number.end))


def _is_strength(number: Number) -> bool:
    """Strengths come in round numbers and their halves: 120, 25, 12.5, 6.25."""
    return number.size >= 5 and number.size % 1.25 == 0


def _follows_brand(note: str, name: slice, number: Number, usual: bool) -> bool:
    """Whether the name may end a product's, as in "Toprol CR" or "Recombivax HB"."""
    if number.size % 0.25 or number.before[:1] == ["of"]:
        return False
    previous = WORD_BEFORE.search(note, max(name.start - REACH, 0), name.start)
    if previous is None:
        # A cream follows its strength: "0.1% cr 15".
        return note[name] == "cr" and note.endswith("% ", 0, name.start)
    if _is_known(previous[1].lower()):
        return False
    if note[name].isupper():
        return not usual
    # Medication lists also write "controlled release" and "cream" as Cr or cr.
    if note[name] == "Cr":
        return previous[1].istitle() and (_is_strength(number) or number.size in (1, 2))
    return note[name] == "cr" and len(previous[1]) > 3


def _is_known(word: str) -> bool:
    return word in KNOWN or word.endswith(words.MODIFIER_ENDINGS)
