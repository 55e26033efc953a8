"""The English around a lab value: word lists and patterns, all for lower-cased text.

Every repeat in a pattern is bounded or possessive, which keeps reading linear in the text.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of some literal phrases, however their words are spaced."""
    return _branches({" ".join(phrase.lower().split()) for phrase in phrases}) or "(?!)"


def _branches(phrases: set[str]) -> str:
    """Phrases that start alike share a branch, so a failed match costs few comparisons."""
    branches = []
    for initial in sorted({phrase[0] for phrase in phrases if phrase}):
        rest = _branches({phrase[1:] for phrase in phrases if phrase.startswith(initial)})
        head = r"\s{1,3}" if initial == " " else re.escape(initial)
        branches.append(f"{head}(?:{rest})" if "|" in rest else head + rest)
    return "|".join([*branches, ""] if "" in phrases else branches)


def initial_search(phrases: Iterable[str], end: str = "") -> re.Pattern[str]:
    """Finds a phrase at the start of a word, as group 1. The text must start with a gap."""
    # Starting at the gap before a word lets the search skip most characters, and ranges of
    # letters are quicker to test than \W.
    return re.compile(rf"[^a-z0-9_µß-ӿ]({any_of(phrases)}){end}")


_GAPS = bytes(code if chr(code) in ascii_lowercase else ord(" ") for code in range(256))


def letters(text: str) -> bytes:
    """The text with a space for every character but a to z."""
    return text.encode("ascii", "replace").translate(_GAPS)


def first_word_search(phrases: Iterable[str]) -> re.Pattern[bytes]:
    """Finds, in `letters`, every gap that one of the phrases may follow.

    With one kind of gap to look for, it takes half the time of `initial_search`.
    """
    first_words = {letters(phrase).decode().partition(" ")[0] for phrase in phrases}
    return re.compile(f" (?:{_branches(first_words)})(?![a-z])".encode())


# A number straight after one of these is the value of whatever the clause is about.
LINKS = word_set(
    """of is was were are be been being at to from : = ~ @ → about around approximately approx
    between baseline now today yesterday then currently previously showed shows showing revealed
    reveals measured measures measuring estimated calculated remains remained reached equals
    equaled equalled vs versus"""
)
COMPARISONS = word_set("< > ≤ ≥ than above below over under exceeds exceeding least")
# These open a phrase that may hold any words: "at the time of transfer".
PREPOSITIONS = word_set(
    """on at in by from of after before prior during since upon per via following post pre when
    while as using"""
)
# What follows one of these is a drug or an occasion: "stable on 20 of furosemide".
NEVER_BEFORE_VALUE = word_set("on after before since per via using when while")
# These start something new, so only familiar words may follow them.
JOINS = word_set(", and or with but which that")
FAMILIAR = (
    LINKS
    | COMPARISONS
    | PREPOSITIONS
    | JOINS
    | word_set(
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
        simpsons s rest stress respectively measurement measurements reading readings determination
        estimation concentrations decline fall another total renal kidney"""
    )
)
MODIFIER_ENDINGS = ("ed", "ly", "ing")
CHANGE_NOUNS = word_set(
    """rise drop fall increase decrease decline change reduction improvement bump jump gain loss
    difference increment decrement delta"""
)
# A number straight after one of these is the size of a change: "dropped 3 g/dL".
CHANGES = CHANGE_NOUNS | word_set(
    """by within up down rose risen rises fell fallen falls dropped drops increased increases
    decreased decreases declined improved worsened climbed jumped bumped changed gained"""
)
HEDGES = word_set(
    """about around approximately approx ~ nearly almost roughly only just a another further more
    less greater than over at least < > ≤ ≥ = slightly acutely"""
)
SPECIMENS = word_set(
    """urine urinary urinalysis fluid ascites ascitic pleural peritoneal pericardial synovial csf
    amniotic vitreous dialysate effluent drain drainage jp aspirate paracentesis thoracentesis
    stool faecal fecal cyst lymphocele ua una"""
)
PANELS = frozenset(["chem 7", "sma 7", "metabolic panel", "renal panel"]) | word_set(
    """bmp chem7 chem-7 chem sma-7 sma7 chemistry chemistries lytes electrolytes u&e u&es u+e u+es
    uec uecs euc eucs cbc fbc"""
)
# After one of these, a number is no longer this analyte's result.
STOPS = SPECIMENS | word_set(
    """; if unless until should goal target threshold not no pending because so due secondary
    given ratio dose age room based equation formula clearance excretion"""
)
# Tests that may share a heading with an analyte: "sodium and creatinine were 140 and 1.2".
OTHER_LABS = word_set(
    """sodium na potassium k chloride cl bicarbonate bicarb co2 hco3 glucose glu gluc calcium ca
    magnesium phosphorus phosphate phos gfr egfr crcl hematocrit haematocrit hct crit pcv wbc wcc
    rbc platelet platelets plt plts mcv inr ptt albumin bilirubin ast alt troponin bnp lactate crp
    ferritin a1c"""
)
OTHER_TESTS = OTHER_LABS | {"bp", "hr", "pulse", "lvedp"}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b(?![.,]\d|%)"
_CLOCK = r"(?:[ ]{1,3}[012]\d[0-5]\d\b(?![.,]\d|[ ]?[a-zµ]{1,8}/))?"
_WHEN = rf"""
    \d{{1,2}}(?P<mark>[/.-])\d{{1,2}}(?P=mark)(?:\d{{4}}|\d\d)(?![./]?\d|%){_CLOCK}
  | \d{{4}}[/.-]\d\d?[/.-]\d\d?t?{_CLOCK} | \d{{1,2}}/\d{{4}} | (?<=on[ ])\d\d?-\d\d?\b(?!\.\d)
  | (?:19|20)\d\d\b(?![.,]\d|[ ]?[a-zµ]{{1,8}}/) | \d\d?[a-z]{{3}}\d{{2,4}}\b
  | (?<!of[ ])(?<!was[ ])(?<!is[ ]){_DAY}[ ]{_MONTH}
  | \d{{1,2}}:\d\d(?::\d\d)?(?!\.?\d) | 0\d++(?![.,]\d)
  | (?:(?<=at[ ])|(?<=@)|(?<=@[ ]))[12]\d[0-5]\d\b
  | \d{{1,2}}[/-]{_MONTH}[/-]\d{{2,4}} | {_MONTH}(?:\.?[ ]{_DAY})?
  | \d{{1,2}}(?:st|nd|rd|th)\b | (?:pod|day|hd)[ ]?\#?[ ]?{_DAY}(?![ ]?(?:g|mg)\b) | x[ ]?\d\b
  | \d{{1,3}}(?:(?:-|[ ]to[ ])\d{{1,3}})?[ -]?
    (?:(?:minute|min|hour|hr|day|week|wk|month|mo|year|yr)s?|[ap]\.?m|hourly|weekly)\b
  | \d\d?\.\d[ ](?:hours|days|weeks|months|years)\b(?![ ](?:after|later|before|prior|post))
"""
# A comma is a decimal point, unless it stands for a line break before a numbered item.
NUMBER = r"""
    \d{1,3}(?:,\d{3})++(?!\d) | \d++\.\d++ | \d++,\d{1,2}(?![.,]?\d|\.[ ][ ]) | \d++ | (?<!\w)\.\d++
"""
_REFERENCE = rf"""
    [(\[][ ]?(?:ref|normal|nl\b|nr\b|n[ :]|uln)[^()\[\]\n]{{0,40}}[)\]]
  | (?:ref|reference)\b[a-z .:]{{0,12}}(?:{NUMBER})[ ]?(?:-|to)[ ]?(?:{NUMBER})
"""
# What de-identification leaves of a date or a name: [**5-12**], <DATE>, XX/XX/2019, ___.
_BLANK = r"(?:_{2,40}+|\*{2,40}+|x{2,10}+\b|\#{2,10}+|@{2,10}+|\?\?|(?:dd|mm|yy|yyyy)\b)"
_MASK = rf"""
    \[\*\*[^\]]{{0,60}}+\] | \*\*\d++[/-][\d/-]{{1,8}}+\*\*
  | \*\*[a-z-]{{2,12}}+(?:\[[^\]]{{0,40}}+\]|<[^>]{{0,40}}+>)
  | [\[<{{]{{1,2}}+(?:date|time|redacted|phi|masked|removed)[^\]>}}\n]{{0,30}}+[\]>}}]{{1,2}}
  | (?:\d{{1,4}}+[/-]){{0,2}}{_BLANK}(?:[/-](?:{_BLANK}|\d{{1,4}}+(?!\.\d))){{0,2}}
"""
# A laboratory's site code, a citation or a range in square brackets, or a LOINC code.
_CODE = r"\[\d{1,6}+(?:[.\d ]{0,6}+[,-][\d ,.-]{1,20}+)?\] | \d{3,5}-\d\b(?![.,]\d)"
# The words that may open a date, a mask or a reference range.
ASIDES = rf"{_MONTH}|pod|hd|x+|dd|mm|yy|yyyy|ref|reference|not|approx|vs"
COLUMNS = re.compile(
    r"[\s:]{1,8}+date(?:[ \t/|]++(?:time|value|result|ref|reference|range|status|units?|flag)\b)"
    r"{1,8}+"
)
DATED_ROW = re.compile(r"\s{1,12}+(?:\d{1,4}[/-]\d\d?[/-]\d|\[\*\*|__)[^\n]{0,100}+")
ARROW = re.compile(r" ?(?:[-=]{0,3}>|→)")
# The commonest tokens, which need not be tried as dates, masks and units.
_PLAIN = r"[,:=)\n] | \.(?!\.) | \([hl]\) | \d++\.\d++(?![.\d]|[ ][a-z]{3,5}s\b)"
REST_OF_RANGE = re.compile(rf"%?[ ]?(?:-|to)[ ]?(?:{NUMBER})(?![ ]?-)", re.VERBOSE)
SHORT_DATE = re.compile(
    r"(?:0?[1-9]|1[0-2])/\d{1,2}(?![./]?\d)|[123]\d/(?:0[1-9]|1[0-2]|[2-9])\b(?!\.\d)"
)
LIST_ITEM = re.compile(r"\d{1,2}[.)][ ,]{1,3}[a-z]")
# What follows a dose, a size or a change, and never a result.
OTHER_UNIT = re.compile(
    r"\+(?!/)|[ -]?(?:%|(?:percent|mg(?![ :]{1,3}\d\.\d)|mcg|g|kg|ml|cc|mm|cm|mmhg|meq|mmol|u|iu"
    r"|units?|lit(?:er|re)s?|bags?|points?|times|fold|tabs?|tablets?|po|daily"
    r"|qd|qhs|bid|tid|bpm|patients"
    r"|ng|pg|[µu]g|[np]mol|pp[bm]|kcal|c?gy|m?secs?|seconds?|doses?|cycles?|yo|y/o|uln|edta)\b"
    r"|[x×](?![a-z]| ?\d))|(?<!\.\d):\d\b(?!\.\d)"
)
# What follows a number and its unit where they give a change, a rate or another fluid's result.
CHANGE_AFTER = re.compile(
    rf" (?:(?:{any_of(CHANGE_NOUNS)})\b(?! from| risk)|(?:higher|lower|more|less) than"
    r"|(?:higher|lower|up|down)(?:[.,;]|$)"
    r"|(?:transfusion )?(?:threshold|trigger|goal|target)(?![ :<>=]*+(?:\d|of|is))"
    r"|(?:above|below|over) (?:his |her |the )?(?:baseline|usual|normal\b(?! range)|last))"
    r"|(?:/| per )(?:day|d|24|week|month|year)\b"
)
SMALL_STEP = re.compile(r"(?:.↑|↑ )0\.|(?:.↓|↓ )(?:0\.|[1-4](?![.,]?\d))")
SPECIMEN_AFTER = re.compile(
    rf" (?:\(|in (?:the |his |her )?|from the )(?:{any_of(SPECIMENS)})\b"
    r"(?! (?:overload|retention|tract|sepsis|output|resus|[a-z]{1,12}:? \d))"
)
# Haemoglobin A and S. Any other variant's letter is an unfamiliar word, which ends the clause.
VARIANT = re.compile(r"[ -][as][ :=-]{1,3}(?:\d|(?:of|was|is|level)\b)")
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
    if "\r" in text:
        text = text.replace("\r\n", " \n").replace("\r", "\n")
    if not text.isascii():
        # İ is the one character whose lower case is longer.
        for old, new in zip("İμ–—−\u00a0\u2009\u202f", "iµ---   ", strict=True):
            text = text.replace(old, new)
    return text.lower()


def unit_pattern(unit: str) -> str:
    """A pattern for the usual spellings of a unit, such as "mg per deciliter" for mg/dL."""
    parts = re.split(r"([/%])", lower_case(unit))
    return "".join(_SPELLINGS.get(part, re.escape(part)) for part in parts) + "(?![a-z])"


def any_unit(units: Iterable[str]) -> str:
    """A pattern for the longest of some units."""
    return "|".join(map(unit_pattern, sorted(set(units), key=lambda unit: (-len(unit), unit))))


def token_pattern(names: str, unit: str) -> re.Pattern[str]:
    """Matches the next token, in a group named for its kind."""
    return re.compile(
        rf"""[^\S\n]*+(?:
            (?!{_PLAIN})(?:
                (?P<aside>{_REFERENCE}|{_MASK}|{_CODE}|\.{{2,}}+|not[ ](?:elevated|raised|low)\b)
              | (?P<when>{_WHEN}) | (?P<unit>(?-x:{unit}))
            )
          | (?P<number>{NUMBER}) | (?P<name>(?-x:{names})) | (?P<arrow>[-=]{{1,3}}>)
          | (?P<word>approx\.|vs\.|'s\b|[^\W\d_]\w*+) | (?P<sign>[\s\S])
        )""",
        re.VERBOSE,
    )
