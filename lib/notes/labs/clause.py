"""Follow the clause after a lab's name, and collect the numbers that it reports."""

import re
from dataclasses import dataclass
from typing import Self

from lib.notes.labs import words

MOST_TOKENS_BETWEEN = 16
# What may stand between the numbers of one list, as in "38 (H) and 2.1".
LIST_MARKS = frozenset([",", "/", "and", "&", "|", "(", ")", "h", "l", "*", "\n", "over"])
_ENDS = words.STOPS | words.OTHER_TESTS


@dataclass(slots=True)
class Number:
    start: int
    end: int
    size: float
    unit: str | None
    # The words and signs since the name or the last number.
    before: list[str]

    @classmethod
    def at(cls, text: str, start: int, end: int, before: list[str] | None = None) -> Self:
        written = text[start:end]
        if "," in written:
            written = re.sub(r"(?<!^0),(?=\d{3})", "", written).replace(",", ".")
        return cls(start, end, float(written), None, before or [])

    @property
    def continues_list(self) -> bool:
        return LIST_MARKS.issuperset(self.before)


def simple_pattern(unit: str) -> re.Pattern[str]:
    """Matches a clause with one number and nothing to weigh, as in " is 1.2 mg/dL (H), Na".

    Most results are written so, and `simple_number` gives what `numbers_after` would, sooner.
    """
    number = r"(?:[1-9]\d{0,2}+|0(?=\.\d))(?:\.\d++)?+"
    # Words may follow a unit, as in "55% by echo".
    remark = (
        rf"(?= [a-z])(?!{words.CHANGE_AFTER.pattern}|{words.SPECIMEN_AFTER.pattern})"
        rf"(?: (?!(?:{words.ASIDES})\b)[a-z]++){{1,6}}+"
    )
    goes_on = rf"(?:{words.any_of(words.FAMILIAR)}|{words.ASIDES})(?![a-z])|{unit}"
    return re.compile(
        rf" ?(?:([:=]|(?:is|was|of)\b) ?)?({number})(?: ?((?>{unit}))(?:{remark})?)?+"
        rf"(?: \([hl]\))?(?:\.?(?:\n|\Z)|\. |;|, (?!{goes_on})[a-z])"
    )


def simple_number(match: re.Match[str]) -> Number:
    link, size, unit = match.groups()
    return Number(match.start(2), match.end(2), float(size), unit, [link] if link else [])


def numbers_after(
    text: str, position: int, token: re.Pattern[str], several: bool, exclude: frozenset[str]
) -> list[Number]:
    """The numbers from `position` to the end of the clause. `several` tests share the heading."""
    if columns := words.COLUMNS.match(text, position):
        return _dated_rows(text, columns.end(), token, exclude)
    numbers: list[Number] = []
    before: list[str] = []
    heading_unit = None
    in_phrase = joined = False
    while match := token.match(text, position):
        kind, position = str(match.lastgroup), match.end()
        word = match[kind]
        if kind == "name" or len(before) > MOST_TOKENS_BETWEEN:
            break
        if kind == "unit":
            if not numbers:
                heading_unit = word
            elif numbers[-1].unit is None:
                numbers[-1].unit = word
        elif kind == "number":
            start, end = match.span(kind)
            if aside := _aside(text, start, end, before, bool(numbers), several):
                position = aside
                continue
            following = token.match(text, end)
            has_unit = following is not None and following.lastgroup == "unit"
            after = following.end() if following and has_unit else end
            if _is_change(text, start, after, before):
                rest = words.REST_OF_RANGE.match(text, end)
                position = rest.end() if rest and "-" in rest[0] else after
                continue
            if not _is_result(text, match, following, token, before, bool(numbers)):
                break
            number = Number.at(text, start, end, before)
            if words.SPECIMEN_AFTER.match(text, after):
                break
            if _follows_reference(numbers, before):
                heading_unit = numbers.pop().unit or heading_unit
                numbers.pop()
            elif has_unit and _follows_code(text, numbers, number):
                numbers.pop()
            elif numbers and not several and not _is_another(text, numbers[-1], number):
                break
            numbers.append(number)
            before = []
        elif kind in ("word", "sign", "arrow"):
            word = "→" if kind == "arrow" else word.strip("'.") or word
            if word in _ENDS or word in exclude:
                break
            if word == "\n":
                # A value may sit under its name, but the next line of prose is about other things.
                if numbers or any(each.isalpha() for each in before):
                    break
            elif word not in words.FAMILIAR:
                modifier = word.endswith(words.MODIFIER_ENDINGS)
                if kind != "word" or numbers or joined or not (in_phrase or modifier):
                    break
            in_phrase |= word in words.PREPOSITIONS or word == "("
            joined |= word in words.JOINS
            before.append(word)
    for number in numbers:
        number.unit = number.unit or heading_unit
    return numbers


def _dated_rows(
    text: str, position: int, token: re.Pattern[str], exclude: frozenset[str]
) -> list[Number]:
    """The value in each row of a table that lists one test by date."""
    numbers = []
    while row := words.DATED_ROW.match(text, position):
        values = numbers_after(row[0], 0, token, False, exclude)
        for number in values[:1]:
            number.start, number.end = position + number.start, position + number.end
            numbers.append(number)
        position = row.end()
    return numbers


def _aside(
    text: str, start: int, end: int, before: list[str], later: bool, several: bool
) -> int | None:
    """Where a short date or a reference range that starts at this number ends."""
    last = before[-1] if before else ""
    date = words.SHORT_DATE.match(text, start)
    # Under a heading such as H&H, 10/30 is a pair of values unless it is introduced as a date.
    if date and (not several or last in ("on", "in", "since") or (later and last == "(")):
        return date.end()
    rest = words.REST_OF_RANGE.match(text, end) if later else None
    if rest and last != "-" and words.LINKS.isdisjoint(set(before) - {":"}):
        return rest.end()
    return None


def _is_change(text: str, start: int, after: int, before: list[str]) -> bool:
    """Whether a number, which ends with its unit at `after`, is the size of a change."""
    if words.CHANGE_AFTER.match(text, after) and before[-1:] != ["to"]:
        return True
    if not before:
        return False
    if before[-2:] == ["(", "-"] or words.SMALL_STEP.match(text, start - 2):
        return True
    lead = list(before)
    while lead and lead[-1] in words.HEDGES:
        lead.pop()
    if not lead or before[-1] == "at":
        return False
    if lead[-1] in ("of", "was", "is", ":", "("):
        # "A rise from baseline of 0.3", "fell by a total of 4".
        nouns = [word for word in lead[:-1] if word not in ("from", "baseline")]
        return bool(nouns) and (nouns[-1] in words.CHANGE_NOUNS or nouns[-1] == "total")
    # "Trending down 8.1" and "dropped 10.2 -> 8.1" give values.
    trend = len(lead) > 1 and lead[-2].endswith("ing") and lead[-1] in ("up", "down")
    return lead[-1] in words.CHANGES and not trend and not words.ARROW.match(text, after)


def _is_another(text: str, last: Number, number: Number) -> bool:
    """Whether a later number is one more value, and not a limit or another test's."""
    said = [word for word in number.before if word not in LIST_MARKS]
    if said[:1] in (["normal"], ["<"], ["≤"]) or number.before[-2:] in (["(", ">"], ["(", "≥"]):
        return False
    # One test's values are listed to the same precision: 22 in "Hb 7.1/22" is a haematocrit.
    if said or _is_whole(text, last) == _is_whole(text, number):
        return True
    return _is_whole(text, last) and bool(number.before)


def _is_whole(text: str, number: Number) -> bool:
    return text[number.start : number.end].isdigit()


def _follows_code(text: str, numbers: list[Number], number: Number) -> bool:
    """Whether the one number so far was a code before the value: "Creatinine 123  1.2 mg/dL"."""
    if len(numbers) != 1 or numbers[0].unit or number.before:
        return False
    return _is_whole(text, numbers[0]) and not _is_whole(text, number)


def _is_result(
    text: str,
    number: re.Match[str],
    following: re.Match[str] | None,
    token: re.Pattern[str],
    before: list[str],
    later: bool,
) -> bool:
    """Whether a number belongs to the heading."""
    last = before[-1] if before else ""
    linked = last in words.LINKS or last in words.COMPARISONS
    if last in words.NEVER_BEFORE_VALUE or (last == "in" and number["number"].isdigit()):
        return False
    if last in (",", "\n") and words.LIST_ITEM.match(text, number.start("number")):
        return False
    has_unit = following is not None and following.lastgroup == "unit"
    # A whole number straight after an unfamiliar word is more likely to be about that word.
    if last not in words.FAMILIAR and last.isalnum() and number["number"].isdigit():
        return False
    if not has_unit and words.OTHER_UNIT.match(text, number.end()):
        return False
    if following and has_unit:
        following = token.match(text, following.end())
        # In "creatinine 1.2 mg/dL and 21 mg/dL BUN", the second value stands before its name.
        if following and following["name"] and last in (",", "and"):
            return False
        if not later and last != ",":
            return True
    if following is None or following["word"] is None or following["word"] in words.FAMILIAR:
        return True
    # A number joined to a word, or one that only a comma ties to the name, counts that word.
    glued = following.start("word") == number.end()
    return not glued and (linked or not (later or last in words.JOINS) or last in ("/", "-"))


def _follows_reference(numbers: list[Number], before: list[str]) -> bool:
    """Whether the last two numbers were a table's reference column: "0.6-1.2 mg/dL  1.9"."""
    return len(numbers) == 2 and numbers[1].before == ["-"] and set(before) <= set(")]:|")
