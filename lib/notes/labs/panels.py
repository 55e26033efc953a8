"""Results written in a customary order without names, as in "BMP 138/4.4/101/24/32/1.6"."""

import re

from lib.notes.labs.clause import Number

_VALUE = r"\d{1,4}+(?:\.\d{1,2}+)?+"
_SLASH = r"[*hl]?[ ]?[/|][ ]?"
_LEAD = (
    r"[ :=(-]{0,4}+(?:(?:on[ ])?\(?\d\d?/\d\d?(?:/\d{2,4})?\)?:?[ ])?(?:[a-z]{1,9}:?[ ]){0,3}\s?"
)
_END = r"(?![ ]?[/|]?[ ]?\d)"
# The other tests must be plausible in their places, so another order gives nothing.
_SODIUM_POTASSIUM = rf"1[0-7]\d{_SLASH}[1-9](?:\.\d\d?)?{_SLASH}"
_CHLORIDE_BICARBONATE = rf"(?:[6-9]|1[0-4])\d{_SLASH}[1-5]?\d(?:\.\d)?{_SLASH}"
CHEMISTRY = re.compile(
    rf"{_LEAD}{_SODIUM_POTASSIUM}{_CHLORIDE_BICARBONATE}({_VALUE}){_SLASH}({_VALUE})"
    rf"(?:{_SLASH}{_VALUE})?{_END}"
)
UREA_AND_ELECTROLYTES = re.compile(
    rf"{_LEAD}{_SODIUM_POTASSIUM}(\d\d?\.\d|[1-5]?\d){_SLASH}([4-9]\d|\d{{3}}){_END}"
)
BLOOD_COUNT = re.compile(
    rf"{_LEAD}{_VALUE}(?:{_SLASH}|[ ]?>[ ]?)({_VALUE}){_SLASH}({_VALUE})"
    rf"(?:{_SLASH}|[ ]?<[ ]?){_VALUE}{_END}"
)


def panel_after(text: str, position: int, panel: str) -> list[tuple[str, Number]]:
    """The numbers that follow a panel's name, each with a name of its test."""
    if panel in ("cbc", "fbc"):
        match = BLOOD_COUNT.match(text, position)
        # A haematocrit is about three times its haemoglobin.
        if match and 2.5 * float(match[1]) <= float(match[2]) <= 3.6 * float(match[1]):
            return [("haemoglobin", Number.at(text, *match.span(1)))]
        return []
    american = not panel.startswith(("u", "euc"))
    match = CHEMISTRY.match(text, position)
    if match is None and not american:
        match = UREA_AND_ELECTROLYTES.match(text, position)
    if match is None:
        return []
    urea, creatinine = (Number.at(text, *match.span(group)) for group in (1, 2))
    # In a US panel a large sixth number may be the glucose.
    if american != (creatinine.size < 30):
        return []
    return [("bun" if american else "urea", urea), ("creatinine", creatinine)]
