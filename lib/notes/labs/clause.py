"""Follow the clause after a lab's name, and collect the numbers that it reports."""

import re
from dataclasses import dataclass

from lib.notes.labs import words

MOST_TOKENS_BETWEEN = 16
# What may stand between the numbers of one list, as in "38 (H) and 2.1".
LIST_MARKS = frozenset([",", "/", "and", "&", "|", "(", ")", "h", "l", "*", "\n", "over"])


@dataclass
class Number:
    start: int
    end: int
    unit: str | None
    # The words and signs since the name or the last number.
    before: list[str]

    @property
    def continues_list(self) -> bool:
        return LIST_MARKS.issuperset(self.before)


def numbers_after(
    text: str, position: int, token: re.Pattern[str], several: bool, exclude: frozenset[str]
) -> list[Number]:
    """The numbers from `position` to the end of the clause. `several` tests share the heading."""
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
            if not _is_result(text, match, token, before, bool(numbers)):
                break
            if _follows_reference(numbers, before):
                heading_unit = numbers.pop().unit or heading_unit
                numbers.pop()
            numbers.append(Number(start, end, None, before))
            before = []
        elif kind in ("word", "sign", "arrow"):
            word = "→" if kind == "arrow" else word.strip("'.") or word
            if word in words.STOPS or word in words.OTHER_TESTS or word in exclude:
                break
            if word == "\n":
                # A value may sit under its name, but the next line of prose is about other things.
                if numbers or any(each.isalpha() for each in before):
                    break
            elif word not in words.FAMILIAR:
                modifier = word.endswith(("ed", "ly", "ing"))
                if kind != "word" or numbers or joined or not (in_phrase or modifier):
                    break
            in_phrase |= word in words.PREPOSITIONS or word == "("
            joined |= word in words.JOINS
            before.append(word)
    for number in numbers:
        number.unit = number.unit or heading_unit
    return numbers


def _aside(
    text: str, start: int, end: int, before: list[str], later: bool, several: bool
) -> int | None:
    """Where a short date, a change or a reference range that starts at this number ends."""
    last = before[-1] if before else ""
    date = words.SHORT_DATE.match(text, start)
    # Under a heading such as H&H, 10/30 is a pair of values unless it is introduced as a date.
    if date and (not several or last in ("on", "in", "since") or (later and last == "(")):
        return date.end()
    if last == "by":
        return end
    rest = words.REST_OF_RANGE.match(text, end)
    if rest and later and last != "-" and words.LINKS.isdisjoint(set(before) - {":"}):
        return rest.end()
    return None


def _is_result(
    text: str,
    number: re.Match[str],
    token: re.Pattern[str],
    before: list[str],
    later: bool,
) -> bool:
    """Whether a number belongs to the heading."""
    last = before[-1] if before else ""
    linked = last in words.LINKS or last in words.COMPARISONS
    if last in words.NEVER_BEFORE_VALUE:
        return False
    if last in (",", "\n") and words.LIST_ITEM.match(text, number.start("number")):
        return False
    following = token.match(text, number.end())
    has_unit = following is not None and following.lastgroup == "unit"
    # A whole number straight after an unfamiliar word is more likely to be about that word.
    if last not in words.FAMILIAR and last.isalnum() and number["number"].isdigit():
        return False
    if not has_unit and words.OTHER_UNIT.match(text, number.end()):
        return False
    if following and has_unit:
        if not later:
            return True
        following = token.match(text, following.end())
    if following is None or following["word"] is None or following["word"] in words.FAMILIAR:
        return True
    # A number joined to a word, or one that only a comma ties to the name, counts that word.
    glued = following.start("word") == number.end()
    return not glued and (linked or not (later or last in words.JOINS) or last in ("/", "-"))


def _follows_reference(numbers: list[Number], before: list[str]) -> bool:
    """Whether the last two numbers were a table's reference column: "0.6-1.2 mg/dL  1.9"."""
    return len(numbers) == 2 and numbers[1].before == ["-"] and set(before) <= set(")]:|")
