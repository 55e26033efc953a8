"""Read lab values from a note: give each number its analyte and convert its unit."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lib.errors import InputError
from lib.notes.labs import context, people, support, words
from lib.notes.labs.analytes import Analyte, Form, load_analytes
from lib.notes.labs.clause import Number, numbers_after, simple_number, simple_pattern
from lib.notes.labs.panels import panel_after

NAME_END = r"(?![^\W\d])(?!(?<=\d)\d)"
SPECIMEN_OR_PERSON = words.first_word_search(words.SPECIMENS | people.OTHERS)
BETWEEN_NAMES = re.compile(r"(?:[ \t,/&|:()]|(?:and|to|his|her|the|an?|serum|levels?)\b){1,40}+")
ABBREVIATION_DOT = re.compile(rf"\.(?=[ :=]{{0,2}}+(?!{words.LIST_ITEM.pattern})\d)")
# A value may come first if nothing before it can own it, and nothing after the name qualifies it.
BEFORE_FIRST_VALUE = (
    r"(?:\b(?:an?|and|with|showed|revealed|had|(?:bloods|labs|results|tests|follows):)|[,;.\n]|^) "
)
DIGIT = re.compile(r"\d")
AFTER_LAST_NAME = re.compile(r"(?: levels?)? ?(?:[,.;)\n]|$|(?:and|with|on|in|at|by)\b)")


class Lab(NamedTuple):
    """One value. `text[start:end]` is `value`; `unit` is the one written, or else assumed."""

    start: int
    end: int
    analyte: str
    value: str
    unit: str
    standard_value: float


class _Test:
    """One form of an analyte, ready to judge numbers."""

    def __init__(self, name: str, analyte: Analyte, form: Form):
        self.name, self.analyte, self.form = name, analyte, form
        self.spellings = [(unit, re.compile(words.unit_pattern(unit))) for unit in form.units]
        self.exclude = frozenset(map(words.lower_case, analyte.exclude))
        self.excluded = words.initial_search(self.exclude, "[ (-]{0,2}$")
        self.exclude_ends = tuple(each.rstrip(" (-")[-2:] for each in self.exclude)
        self.exclude_reach = max(map(len, self.exclude), default=0) + 5
        self.is_urea = "urea" in form.synonyms and {"mg/dL", "mmol/L"} <= set(form.units)
        self.other_sites = words.initial_search(analyte.other_sites, r"\b")
        self.own_sites = words.initial_search(analyte.own_sites, r"\b")
        self.ambiguous = frozenset(map(words.lower_case, analyte.ambiguous))
        self.unlikely = frozenset(map(words.lower_case, analyte.unlikely))
        self.doubtful = self.ambiguous | self.unlikely

    def is_excluded(self, left: str) -> bool:
        """Whether the words just before the name make it another test's."""
        may_be = left.rstrip(" (-\n").endswith(self.exclude_ends)
        return may_be and bool(self.excluded.search(left[-self.exclude_reach :]))

    def is_meant(self, note: str, text: str, name: slice, number: Number) -> bool:
        """Whether a name that may have other meanings is this test's here."""
        if number.unit is None and text[name] in self.ambiguous:
            usual = note[name] in self.analyte.ambiguous
            return support.supports_ambiguous(note, text, name, number, usual)
        if number.unit is None and text[name] in self.unlikely:
            usual = note[name] in self.analyte.unlikely
            return support.supports_unlikely(text, name, number, usual)
        return True

    def measure(self, text: str, number: Number, nearby_unit: str | None = None) -> Lab | None:
        """The value, if it is plausible in its own unit, or else a neighbour's, or else bare.

        Its offsets leave out the space that `read` puts before the text.
        """
        written, size = text[number.start : number.end], number.size
        spelt = number.unit or nearby_unit
        units = (
            [unit for unit, pattern in self.spellings if pattern.fullmatch(spelt)] if spelt else []
        )
        if number.unit is None:
            bare = [unit for unit, (low, high) in self.form.unitless.items() if low <= size <= high]
            if self.is_urea and (unit := context.unit_of_bare_urea(text, number)):
                bare = [unit]
            units += bare or [self.analyte.unit]
        low, high = self.analyte.range
        for unit in units:
            standard = size * self.form.units.get(unit, 1)
            if standard != size or len(written) > 6:
                standard = float(f"{standard:.6g}")
            if low <= standard <= high:
                return Lab(number.start - 1, number.end - 1, self.name, written, unit, standard)
        return None


# The tests that a heading names, in order. None is a test that the reader does not report.
Heading = list[_Test | None]


class LabReader:
    """Finds the results that a note reports for known analytes.

    `analytes` adds to `analytes.yml`, which explains the keys. Each number of a trend or a range
    ("55-60%") is a value, and so is a bound ("EF <20%"). Reference ranges, goals, thresholds,
    changes, ratios, other fluids' results and implausible numbers are not.

    >>> [(lab.analyte, lab.standard_value) for lab in LabReader().read("BUN/Cr 44/3.1, Hb 118")]
    [('bun', 44.0), ('creatinine', 3.1), ('haemoglobin', 11.8)]
    """

    def __init__(self, analytes: dict[str, Any] | None = None):
        known = load_analytes(analytes)
        self.names = list(known)
        self._headings: dict[str, Heading] = {}
        units: list[str] = []
        for name, analyte in known.items():
            for form in [analyte, *analyte.forms]:
                test = _Test(name, analyte, form)
                units += form.units
                self._learn(form.synonyms, test)
                if form is analyte:
                    self._learn(analyte.pairs, test, None)
        names = rf"(?:{words.any_of(self._headings)}){NAME_END}"
        self._first_word = words.first_word_search([*self._headings, *words.PANELS])
        self._name = words.initial_search([*self._headings, *words.PANELS], NAME_END)
        self._listed = re.compile(rf"({names})|(?:{words.any_of(words.OTHER_TESTS)})\b")
        unit = words.any_unit(units)
        self._token = words.token_pattern(names, unit)
        self._simple = simple_pattern(unit)
        self._value_first = re.compile(
            rf"{BEFORE_FIRST_VALUE}(\d+(?:\.\d+)?) ?({unit}) (?:(?:of|for) )?(?:serum )?$"
        )

    def read(self, text: str) -> list[Lab]:
        """Every value in the text, in reading order."""
        # The leading space gives the first word a gap before it, and moves offsets by one.
        note = " " + text
        folded = words.lower_case(note)
        labs: list[Lab] = []
        specimens: list[int] = []
        persons: list[tuple[int, int]] = []
        position = searched = 0
        letters = words.letters(folded)
        for gap in self._first_word.finditer(letters):
            at = gap.start()
            if at < position or not (match := self._name.match(folded, at)):
                continue
            start, position = match.span(1)
            name = match[1].split()
            if heading := self._headings.get(" ".join(name)):
                last = slice(start, position)
                if not (simple := self._simple.match(folded, position)):
                    heading, last, position = self._heading(folded, match)
                    simple = (
                        self._simple.match(folded, position) if position > match.end() else None
                    )
                found = self._values(note, folded, heading, start, last, position, simple)
            else:
                found = self._panel(folded, position, name[0])
            if not found:
                continue
            reach = max(searched, start - context.SPECIMEN_REACH - 1)
            for other in SPECIMEN_OR_PERSON.finditer(letters, reach, start):
                begins, ends = other.start() + 1, other.end()
                if folded[begins:ends] in people.OTHERS:
                    persons.append((begins, ends))
                else:
                    specimens.append(begins)
            searched = position
            if persons and people.of_another_person(folded, persons, start):
                continue
            # A study may add a test that has the specimen in its name.
            if name[0] in words.SPECIMENS:
                specimens.append(start)
            elif specimens:
                specimen = context.other_specimen(folded, specimens, start, position)
                if specimen and not _cannot_be_urine(specimen, start, found[0]):
                    continue
            # A number between two names belongs to the first that claims it.
            if not labs or found[0].start > labs[-1].start:
                labs += found
        return labs

    def _learn(self, synonyms: list[str], test: _Test, *others: None) -> None:
        for synonym in synonyms:
            key = " ".join(words.lower_case(synonym).split())
            owner = self._headings.setdefault(key, [test, *others])[0]
            if owner and owner.name != test.name:
                raise InputError(
                    f"analytes: {synonym!r} names both {owner.name} and {test.name}. "
                    f"Give it to one of them, or extend {owner.name} instead."
                )

    def _heading(self, text: str, first: re.Match[str]) -> tuple[Heading, slice, int]:
        """The tests listed from here on, as in "BUN and creatinine", the last name, and the end."""
        heading: Heading = []
        match: re.Match[str] | None = first
        while match:
            tests = self._headings[" ".join(match[1].split())] if match[1] else [None]
            # "Blood urea nitrogen (BUN)" is one test.
            if tests[0] is None or heading[-1:] != tests:
                heading += tests
            end, short = match.end(), len(match[0].strip()) <= 5
            last = slice(*match.span(1))
            gap = BETWEEN_NAMES.match(text, end)
            match = gap and self._listed.match(text, gap.end())
        return heading, last, end + bool(short and ABBREVIATION_DOT.match(text, end))

    def _panel(self, text: str, position: int, name: str) -> list[Lab]:
        labs = []
        for synonym, number in panel_after(text, position, name):
            test = self._headings[synonym][0]
            labs.append(test.measure(text, number) if test else None)
        return list(filter(None, labs)) if all(labs) else []

    def _values(
        self,
        note: str,
        text: str,
        heading: Heading,
        start: int,
        last: slice,
        end: int,
        simple: re.Match[str] | None,
    ) -> list[Lab]:
        first = heading[0]
        assert first is not None
        if simple and simple[1] not in first.exclude:
            numbers = [simple_number(simple)]
        elif words.VARIANT.match(text, end):
            return []
        else:
            numbers = numbers_after(text, end, self._token, len(heading) > 1, first.exclude)
        left = text[max(start - context.LOOK_BACK, 0) : start]
        # In "31 mg/dL BUN, 1.2 mg/dL creatinine", the number after a name is the next test's.
        if (not numbers or numbers[0].before[:1] in ([","], ["and"])) and DIGIT.search(left[-32:]):
            earlier = self._value_first.search(text, start - len(left), start)
            if earlier and AFTER_LAST_NAME.match(text, end):
                heading, numbers = [first], [Number.at(text, *earlier.span(1))]
                numbers[0].unit = earlier[2]
        if (
            not numbers
            or first.is_excluded(left)
            or not context.is_reported(text, start, left, numbers[0], first.analyte.unit == "%")
        ):
            return []
        if first.analyte.other_sites and context.of_another_site(
            text, start, end, first.other_sites, first.own_sites
        ):
            return []
        if len(numbers) > 1 and numbers[1].continues_list:
            if listed := words.LISTED_TESTS.search(left):
                others = [w for w in re.findall(r"\w+", listed[0]) if w != "and"]
                heading = [*[None] * len(others), *heading]
            if len(heading) > 1:
                lists = _lists(numbers)
                return list(_table(text, heading[-len(lists[0]) :], lists))
        test = heading[-1]
        if test is None or (left.endswith("/") and context.NUMERATOR.search(left)):
            return []
        if len(heading) > 1 and heading[-2]:
            value = text[numbers[0].start : numbers[0].end]
            if text[last] in test.unlikely or not _is_last_tests(text[start:end], value):
                return []
        if text[last] in test.doubtful and not test.is_meant(
            note, text, last, _best_supported(numbers)
        ):
            return []
        if len(numbers) == 1:
            lab = test.measure(text, numbers[0])
            return [lab] if lab else []
        return list(_series(text, test, numbers))


def _cannot_be_urine(specimen: re.Match[str], start: int, lab: Lab) -> bool:
    """Whether a list has moved on to blood unannounced: "urine protein 2+, creatinine 1.4"."""
    if not specimen[0].startswith(context.URINE) or specimen.end("gap") == start:
        return False
    if lab.analyte == "creatinine":
        return lab.unit == "mg/dL" and lab.standard_value < 4
    return lab.analyte == "haemoglobin" and lab.standard_value > 5


def _is_last_tests(names: str, value: str) -> bool:
    """Whether a lone number belongs to the last of several names.

    After "BUN/creatinine" it is a ratio, and after "BUN and creatinine" a large whole one could be
    either test's.
    """
    if "/" in names or " to " in names:
        return False
    either = value.isdigit() and len(value) > 1
    return "," in names or (not either and any(mark in names for mark in (" and ", "&", "(")))


def _best_supported(numbers: list[Number]) -> Number:
    """The number that speaks for a series: the unit of "EF 55-60%" is on its second."""
    return next((number for number in numbers[:2] if number.unit), numbers[0])


def _lists(numbers: list[Number]) -> list[list[Number]]:
    """Split "44/3.1, up from 20/1.1" at its words."""
    lists: list[list[Number]] = []
    for number in numbers:
        if not lists or not number.continues_list:
            lists.append([])
        lists[-1].append(number)
    return lists


def _series(text: str, test: _Test, numbers: list[Number]) -> Iterator[Lab]:
    """One test's values, up to the first number that cannot be another of them."""
    nearby_unit = next((number.unit for number in numbers if number.unit), None)
    unit = None
    for number in numbers:
        lab = test.measure(text, number, nearby_unit)
        if lab is None or (number.unit is None and unit not in (None, lab.unit)):
            return
        unit = lab.unit
        yield lab


def _table(text: str, heading: Heading, lists: list[list[Number]]) -> Iterator[Lab]:
    """Values for several tests, matched by position. A pair may come the wrong way round."""
    width = len(heading)
    rows = (each[i : i + width] for each in lists for i in range(0, len(each) - width + 1, width))
    for row in rows:
        for order in [heading, heading[::-1]] if width == 2 else [heading]:
            labs = [test.measure(text, n) for test, n in zip(order, row, strict=True) if test]
            if all(labs):
                yield from filter(None, labs)
                break
