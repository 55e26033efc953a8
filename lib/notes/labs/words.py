"""The English around a lab value: word lists and patterns, all for lower-cased text.

Every repeat in a pattern is bounded or possessive, which keeps reading linear in the text.
"""

import re
from collections.abc import Iterable


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of some literal phrases, however their words are spaced."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    return "|".join(r"\s{1,3}".join(map(re.escape, p.lower().split())) for p in ordered) or "(?!)"


# A number straight after one of these is the value of whatever the clause is about.
LINKS = _words(
    """of is was were are be been being at to from : = ~ @ → about around approximately approx
    between baseline now today yesterday then currently previously showed shows showing revealed
    reveals measured measures measuring estimated calculated remains remained reached equals
    equaled equalled vs versus"""
)
COMPARISONS = _words("< > ≤ ≥ than above below over under exceeds exceeding least")
# These open a phrase that may hold any words: "at the time of transfer".
PREPOSITIONS = _words(
    """on at in by from of after before prior during since upon per via following post pre when
    while as using"""
)
# What follows one of these is a drug or an occasion: "stable on 20 of furosemide".
NEVER_BEFORE_VALUE = _words("on after before since per via using when while")
# These start something new, so only familiar words may follow them.
JOINS = _words(", and or with but which that")
FAMILIAR = (
    LINKS
    | COMPARISONS
    | PREPOSITIONS
    | JOINS
    | _words(
        """( ) [ ] - / | * ! ^ ↑ ↓ & a an the his her their its it this has have had also again
        still only just already further back up down out off within near nearly almost roughly level
        levels value values result results count concentration serum plasma blood whole poc istat
        bld ser plas lab labs h l hh ll hi lo high low higher lower less more greater equal normal
        abnormal critical stable unchanged steady good poor elevated raised reduced depressed
        preserved hyperdynamic borderline mildly moderately severely slightly markedly significantly
        somewhat very quite slowly gradually steadily acutely subsequently initially usually
        typically visually limits range ranges ranged ranging rose risen rise rises rising fell
        fallen falling drop dropped dropping increase increased increasing decrease decreased
        decreasing declined improved improving improvement worsened worsening climbed jumped bumped
        bump crept drifted trend trended trending uptrending downtrending peak peaked peaking nadir
        nadired plateaued settled stabilised stabilized normalised normalized recovered returned
        went gone came got runs ran running hovering stayed staying remain appears appeared noted
        found reported recorded checked drawn done obtained repeat rechecked recheck compared last
        latest most recent recently previous earlier later initial current next same usual max min
        admission admit arrival presentation discharge preop postop op preoperatively
        postoperatively morning afternoon evening night overnight am pm day week month year ago time
        date follow followup approaching close mid maximum minimum highest lowest new grossly
        essentially relatively fairly bit little slight mild moderate severe marginally minimally
        persistently chronically fine okay ok wnl diminished hemodialysis dialysis transfusion
        surgery however did does continued continues reaching both echo tte tee biplane simpson
        simpsons s rest stress respectively"""
    )
)
# After one of these, a number is no longer this analyte's result.
STOPS = _words(
    """; if unless until should goal target threshold not no pending because so due secondary
    given ratio dose age room"""
)
# Tests that may share a heading with an analyte: "sodium and creatinine were 140 and 1.2".
OTHER_TESTS = _words(
    """sodium na potassium k chloride cl bicarbonate bicarb co2 hco3 glucose glu gluc calcium ca
    magnesium phosphorus phosphate phos gfr egfr crcl hematocrit haematocrit hct crit pcv wbc wcc
    rbc platelet platelets plt plts mcv inr ptt albumin bilirubin ast alt troponin bnp lactate crp
    ferritin a1c bp hr pulse lvedp"""
)

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b(?![.,]\d|%)"
_WHEN = rf"""
    \d{{1,2}}(?P<mark>[/.-])\d{{1,2}}(?P=mark)(?:\d{{4}}|\d\d)(?![./]?\d|%)
  | \d{{4}}-\d\d-\d\d t? | \d{{1,2}}/\d{{4}} | (?:19|20)\d\d\b(?![.,]\d|[ ]?[a-zµ]{{1,8}}/)
  | \d{{1,2}}:\d\d(?::\d\d)?(?!\.?\d) | 0\d{{3}}\b | (?<=at[ ])[12]\d[0-5]\d\b
  | \d{{1,2}}-{_MONTH}-\d{{2,4}} | (?:(?<=on[ ]){_DAY}[ ])?{_MONTH}(?:\.?[ ]{_DAY})?
  | \d{{1,2}}(?:st|nd|rd|th)\b | (?:pod|day|hd)[ ]?\#?[ ]?{_DAY}(?![ ]?(?:g|mg)\b) | x[ ]?\d\b
  | \d{{1,3}}(?:(?:-|[ ]to[ ])\d{{1,3}})?[ -]?
    (?:(?:minute|min|hour|hr|day|week|wk|month|mo|year|yr)s?|[ap]\.?m)\b
"""
# A comma is a decimal point, unless it stands for a line break before a numbered item.
NUMBER = r"""
    \d{1,3}(?:,\d{3})++(?!\d) | \d++\.\d++ | \d++,\d{1,2}(?![.,]?\d|\.[ ][ ]) | \d++ | (?<!\w)\.\d++
"""
_REFERENCE = rf"""
    [(\[][ ]?(?:ref|normal|nl\b|nr\b|n[ :]|uln)[^()\[\]\n]{{0,40}}[)\]]
  | (?:ref|reference)\b[a-z .:]{{0,12}}(?:{NUMBER})[ ]?(?:-|to)[ ]?(?:{NUMBER})
"""
REST_OF_RANGE = re.compile(rf"%?[ ]?(?:-|to)[ ]?(?:{NUMBER})(?![ ]?-)", re.VERBOSE)
SHORT_DATE = re.compile(r"(?:0?[1-9]|1[0-2])/\d{1,2}(?![./]?\d)|[123]\d/(?:0[1-9]|1[0-2])\b")
LIST_ITEM = re.compile(r"\d{1,2}[.)][ ,]{1,3}[a-z]")
# What follows a dose, a size or a change, and never a result.
OTHER_UNIT = re.compile(
    r"\+(?!/)|[ -]?(?:%|(?:percent|mg(?![ :]{1,3}\d\.\d)|mcg|g|kg|ml|cc|mm|cm|mmhg|meq|mmol|u|iu"
    r"|units?|lit(?:er|re)s?|bags?|points?|times|fold|tabs?|tablets?|po|daily|qd|qhs|bid|tid|bpm|patients"
    r"|ng|pg)\b)"
)
# These three are searched for in the few words before a name.
RULE = re.compile(
    r"\b(?:if|unless|until|goal|target|threshold|keep|maintain|aim|aiming)"
    r"(?: (?:of|for|is|a|an|the|his|her|their|serum|patient's|repeat))*:? $"
)
CONDITION = re.compile(
    r"\b(?:if|unless|until|when|for|goal|target|keep|maintain|hold|transfuse|call)\b[^.;\n]*$"
)
LISTED_TESTS = re.compile(rf"\b(?:(?:{any_of(OTHER_TESTS)})\b(?:[ \t,/&|]|and\b)++)++$")

_SPELLINGS = {
    "mg": "(?:mgs?|milligrams?)",
    "g": "(?:gms?|grams?|g)",
    "l": "(?:lit(?:er|re)s?|l)",
    "dl": "(?:decilit(?:er|re)s?|dl|100 ?ml)",
    "mmol": "(?:m|milli)mol(?:es?)?",
    "µmol": "(?:µ|u|mc|micro)mol(?:es?)?",
    "/": " ?(?:/|per) ?",
    "%": " ?(?:%|per ?cent)",
}
_SPELLINGS["umol"] = _SPELLINGS["µmol"]


def lower_case(text: str) -> str:
    """Lower-case and unify look-alike characters, keeping every offset."""
    # İ is the one character whose lower case is longer.
    for old, new in zip("İμ–—−\u00a0\u2009\u202f\r", "iµ---   \n", strict=True):
        text = text.replace(old, new)
    return text.lower()


def unit_pattern(unit: str) -> str:
    """A pattern for the usual spellings of a unit, such as "mg per deciliter" for mg/dL."""
    parts = re.split(r"([/%])", lower_case(unit))
    return "".join(_SPELLINGS.get(part, re.escape(part)) for part in parts) + "(?![a-z])"


def token_pattern(names: str, units: Iterable[str]) -> re.Pattern[str]:
    """Matches the next token, in a group named for its kind."""
    unit = "|".join(unit_pattern(each) for each in sorted(set(units), key=len, reverse=True))
    return re.compile(
        rf"""[^\S\n]*+(?:
            (?P<aside>{_REFERENCE}|\.{{2,}}+|not[ ](?:elevated|raised|low)\b)
          | (?P<when>{_WHEN}) | (?P<unit>(?-x:{unit}))
          | (?P<number>{NUMBER}) | (?P<name>(?-x:{names})) | (?P<arrow>[-=]{{1,3}}>)
          | (?P<word>approx\.|vs\.|'s\b|[^\W\d_]\w*+) | (?P<sign>[\s\S])
        )""",
        re.VERBOSE,
    )
