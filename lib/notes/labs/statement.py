"""Tell a report of a result from a plan, a rule or a general statement.

Plans are worded in too many ways to list, so a value counts only where its clause has the form
of a report. The test is the word that governs the name, once modifiers are passed over:

- none, as in a list: "Labs: Na 138, repeat Cr 1.3"
- a verb of reporting, or a reason: "echo shows an EF of 35%", "given Cr 1.9"
- "with", unless it follows an order or a general fact: "s/p CABG with EF 25%"
- any other, if something ties the clause to one occasion: the past tense, a time, "her", or a
  number too exact for a rule, as in "transfused for Hb 7" and "transfuse for Hb 6.8"

So "transfuse for Hb 7" gives nothing, and neither does a wording that nobody foresaw.
"""

import re

from lib.notes.labs import words
from lib.notes.labs.clause import Number
from lib.notes.labs.words import word_set

REACH = 160
# A line that ends in a colon or a preposition runs on.
EARLIER_SENTENCES = re.compile(
    r"(?s:.*)[.!?;\n](?!(?<=\.)\d)(?<!e\.g\.)(?<!:\n)(?<!: \n)(?<! if\n| at\n)(?<! for\n)"
)
TOKEN = re.compile(
    r"w/|[a-z]++|\d[\d.]*+(?: ?[a-zµ]++/[a-z]++)?|[,:()=δ∆]|-(?= )(?<= -)|</?[a-z][^<>]*+>"
)
BREAKS = word_set(", : ( -")
WORDS_AFTER = re.compile(r" ?+([a-z=][a-z =]{0,40}+)(\d?)")

# What a patient has, or the study that shows it.
FINDINGS = word_set(
    """function fx dysfunction failure impairment insufficiency injury disease defect motion size
    contractility hypertrophy dilation dilatation regurgitation infarct infarction shock bleed
    bleeding melena melaena hemorrhage haemorrhage loss deficiency deficient overload dehydration
    edema oedema effusion dyspnea pain pale pallor fatigue ventricle ventricular heart valve lv lvh
    lvsd mi stemi nstemi cad vd chf ccf hf hfref hfpef icm nicm dcm cmp mr ar ai aki arf ckd esrd
    esrf atn gib dm diabetes htn hypertension man woman male female gentleman lady yo old m f
    abnormalities echo tte tee toe mri cmr muga spect cath catheterization scan study test workup
    work panel gas abg vbg bloods labs laboratory laboratories data result results value values
    findings"""
)
FINDING_ENDINGS = (
    *("pathy", "emia", "emic", "uria", "uric", "osis", "sepsis", "itis", "esis", "esia", "etic"),
    *("cardia", "cardic", "tension", "tensive", "megaly", "ogram", "ography"),
)
# These go with one measurement, and seldom with a rule.
OCCASIONS = word_set(
    """now today todays yesterday currently presently tonight admission arrival presentation
    baseline nadir peak last latest recent recently previous previously prior initial initially ago
    estimated calculated measured reported documented known"""
)
# An export that joins lines leaves these directly before a result.
HEADINGS = word_set(
    """objective assessment investigations impression conclusion conclusions summary hematology
    haematology biochemistry diagnostics imaging studies"""
)
# What may stand between a name and the word that governs it.
MODIFIERS = (
    OCCASIONS
    | FINDINGS
    | HEADINGS
    | words.PANELS
    | words.OTHER_TESTS
    | word_set(
        """) and a an the his her their s this patient pt serum plasma blood whole venous arterial
        total poc i istat lab left systolic global overall biplane simpson simpsons resting rest
        stress gated own care visual visually repeat first second final current most new usual
        outside osh pre post op stat preop postop intraop preoperative postoperative intraoperative
        operative bypass transfusion dialysis predialysis discharge admit am pm morning evening
        overnight day pod week month year normal abnormal low high lowest highest elevated raised
        reduced decreased increased depressed diminished preserved improved improving worsening
        worse rising falling dropping stable unchanged good poor borderline critical residual
        hyperdynamic mild moderate severe mildly moderately severely slightly markedly significantly
        very well also so still then chronic acute renal kidney cardiac"""
    )
)
REPORTS = word_set(
    """shows show showing showed shown reveals reveal revealing revealed demonstrates demonstrating
    demonstrated confirms confirmed indicates include includes including included reports states
    note notes noted notable significant remarkable aware has had have having found gave except
    exception"""
)
REASONS = word_set(
    "given because due view account setting light despite since but however although"
)
PAST = word_set("was were had been came went gave got took found fell rose seen saw sent held left")
PRESENT = word_set("is are has have remains equals measures appears")
POSSESSIVES = word_set("his her s")
PREPOSITIONS = word_set("with w/ for of to in on about from by after that as")
# Under one of these, nothing in the clause is said to be so.
UNREAL = word_set(
    """if unless until till once whenever whether assuming provided suppose pending will would
    should shall could can must might may never expect hope hoping patients people those"""
)
# These name a value that is not the patient's own, or head a list of them.
RULES = word_set(
    """keep maintain goal goals target targets aim aims threshold thresholds trigger triggers cutoff
    limit criteria criterion parameter parameters guideline guidelines policy strategy rule required
    desired desirable acceptable expected anticipated predicted projected reference intervals ranges
    refers denotes"""
)
NOT_OWN = RULES | word_set(
    "mean median average typical women men adults cord saver salvaged circuit prime"
)
OPENS_LIST = RULES | word_set("if unless until notify call women men adults")
NOT_AFTER = RULES | word_set("or = being would should must if unless")
ORDERS = word_set(
    """start restart resume continue hold stop avoid give use dose reduce transfuse consider proceed
    cancel defer delay discharge home ok okay safe only not is are be"""
)
BEYOND = word_set("up over above below under")


def sentence_before(text: str, start: int) -> list[str]:
    """The words, numbers and breaks of the sentence so far."""
    reach = max(start - REACH, 0)
    earlier = EARLIER_SENTENCES.match(text, reach, start)
    return TOKEN.findall(text, earlier.end() if earlier else reach, start)


def is_report(text: str, sentence: list[str], number: Number) -> bool:
    """Whether a name that follows `sentence` is said to have this number."""
    between = number.before
    if "be" in between and not any(_is_past(word) or word == "appears" for word in between):
        return False
    if between[:2] == ["normal", "range"]:
        return False
    after = _words_after(text, number)
    if after and _goes_on_as_rule(after) and not (_has_verb(between) or _is_exact(number.size)):
        return False
    if not sentence:
        return True
    if ("for" in sentence or not OPENS_LIST.isdisjoint(sentence)) and _is_under_rule(sentence):
        return False
    start = len(sentence)
    while start and sentence[start - 1] not in BREAKS:
        start -= 1
    end = len(sentence)
    while end > start and _is_modifier(sentence[end - 1]):
        end -= 1
    return end == start or _governs_result(sentence[start:end], sentence[end:], number, after)


def _governs_result(
    lead: list[str], modifiers: list[str], number: Number, after: list[str]
) -> bool:
    """Whether the last word of `lead`, which governs the name, introduces a result."""
    previous, governor = ["", *lead][-2:]
    between = number.before
    if governor in ("of", "to", "for") and (previous in REASONS or previous in REPORTS):
        governor = previous
    if governor in REASONS or (governor == "as" and lead.count("as") == 1 and _has_verb(between)):
        return True
    exact = _is_exact(number.size)
    if governor in NOT_OWN or previous in NOT_OWN or _is_unreal(lead + modifiers, exact):
        return False
    if governor in REPORTS or any(map(_is_past, between)):
        return True
    if governor in ("at", "when", "before", "where"):
        return (
            exact
            or not {"admission", "presentation"}.isdisjoint(modifiers)
            or (governor != "at" and _tells_of_past(lead))
        )
    # "Her Hb" is a plan's object in "get her Hb to 10".
    own = not POSSESSIVES.isdisjoint(modifiers)
    if exact or (
        own and (governor in PREPOSITIONS or _has_verb(between) or _tells_of_past(lead + modifiers))
    ):
        return True
    # "Prior to surgery" may be yet to come.
    if not OCCASIONS.isdisjoint({*modifiers, *between} | (set(after[:2]) - {"prior"})):
        return True
    if governor in PREPOSITIONS:
        if governor in ("with", "w/") and (
            _is_modifier(previous) or previous[:1].isdigit() or _only_describes(lead[:-1])
        ):
            return True
        return _tells_of_past(lead) or previous in words.CHANGE_NOUNS
    if between == [":"]:  # a field of a form
        return True
    # What is left is the end of another finding: "anion gap 12 BUN 20", "anterior MI EF 30%".
    follows = governor[0].isdigit() or "and" in modifiers or _has_finding(modifiers)
    if follows or (previous[:1].isdigit() and governor not in ("=", "or")):
        return "for" not in lead or _tells_of_past(lead) or not REPORTS.isdisjoint(lead)
    return False


def _words_after(text: str, number: Number) -> list[str]:
    """The words after a number and its unit, less one that names the next number."""
    end = number.end
    if number.unit and (at := text.find(number.unit, end, end + len(number.unit) + 1)) >= 0:
        end = at + len(number.unit)
    following = WORDS_AFTER.match(text, end)
    if following is None:
        return []
    return following[1].split()[: -1 if following[2] else None]


def _is_modifier(word: str) -> bool:
    is_markup = word.endswith(">") or word in ("o", "x", "par")  # a tag, bullet or tick
    return word in MODIFIERS or word.endswith(FINDING_ENDINGS) or is_markup


def _only_describes(clause: list[str]) -> bool:
    """Whether it gives no order and states no general fact, as "s/p CABG" and "severe AS"."""
    if not clause or not ORDERS.isdisjoint(clause):
        return False
    return clause[-1] == "presents" or not _is_present_tense(clause[-1])


def _is_present_tense(word: str) -> bool:
    return len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))


def _has_finding(modifiers: list[str]) -> bool:
    return any(word in FINDINGS or word.endswith(FINDING_ENDINGS) for word in modifiers)


def _is_exact(size: float) -> bool:
    """Rules have round numbers: 1.8, 7.5, 12 and 35, but not 1.26, 6.8 or 38."""
    step = 10 if size < 5 else 50 if size < 20 else 500
    return round(size * 100, 0) % step > 0  # as floats, since a run of digits can be infinite


def _is_past(word: str) -> bool:
    return word in PAST or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3)


def _has_verb(between: list[str]) -> bool:
    return any(word in PRESENT or _is_past(word) for word in between)


def _tells_of_past(clause: list[str]) -> bool:
    """Whether something has happened. "Is withheld" and "to be withheld" say what is done."""
    for word in clause:
        if word in ("is", "are", "be"):
            return False
        if _is_past(word) and (word == "required" or word not in RULES):
            return True
    return False


def _is_unreal(clause: list[str], exact: bool) -> bool:
    # An exact number is the reason for a plan: "will transfuse for Hb 6.8".
    return any(
        not (word == "will" and exact) and not (word == "may" and _is_month(clause))
        for word in UNREAL.intersection(clause)
    )


def _is_month(clause: list[str]) -> bool:
    at = clause.index("may")
    return any(
        word[0].isdigit() or word in ("in", "last") for word in clause[max(at - 1, 0) : at + 2]
    )


def _is_under_rule(sentence: list[str]) -> bool:
    """Whether the name is in a list that a rule heads: "Goals: Hb 8", "if K 6, Cr 3"."""
    listed, depth = False, 0
    following = ""
    for word in reversed(sentence):
        if word in REPORTS or word in ("labs", "bloods", "was"):
            return False
        depth = max(depth + (word == ")") - (word == "("), 0)
        # "INR 2.1 goal 2-3" is another test's rule.
        if listed and not depth and word in OPENS_LIST and not following[0].isdigit():
            return True
        if listed and word == "for" and following in words.OTHER_TESTS:
            return not (_tells_of_past(sentence) or REPORTS.intersection(sentence))
        listed |= word in (":", "-", "(") or word[0].isdigit()
        following = word
    return False


def _goes_on_as_rule(after: list[str]) -> bool:
    """Whether the value is one condition of several, or the subject of a general statement."""
    first, second = after[0], "".join(after[1:2])
    if first in ("is", "are"):
        describes = second in MODIFIERS or second in words.FAMILIAR or _is_past(second)
        return not describes or second in RULES or second in ("a", "an", "the")
    if first in NOT_AFTER or (first == "and" and second in BEYOND):
        return True
    # A verb in the present tense: "creatinine 2 triggers a review".
    if _is_present_tense(first):
        return not (_is_modifier(first) or first in words.FAMILIAR)
    return first in ("per", "as") and not RULES.isdisjoint(after)
