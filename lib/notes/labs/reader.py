"""Read lab values from a note: give each number its analyte and convert its unit."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lib.errors import InputError
from lib.notes.labs import words
from lib.notes.labs.analytes import Analyte, Form, load_analytes
from lib.notes.labs.clause import Number, numbers_after

LOOK_BACK = 60
BETWEEN_NAMES = re.compile(r"(?:[ \t,/&|:()]|(?:and|to|his|her|the|an?|serum|levels?)\b){1,40}+")
ABBREVIATION_DOT = re.compile(rf"\.(?=[ :=]{{0,2}}+(?!{words.LIST_ITEM.pattern})\d)")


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
        self.spellings = {unit: re.compile(words.unit_pattern(unit)) for unit in form.units}
        self.exclude = frozenset(map(words.lower_case, analyte.exclude))
        self.excluded = re.compile(rf"\b(?:{words.any_of(self.exclude)})[ -]{{0,2}}$")

    def measure(self, text: str, number: Number, nearby_unit: str | None = None) -> Lab | None:
        """The value, if it is plausible in its own unit, or else a neighbour's, or else bare."""
        written = text[number.start : number.end]
        size = float(re.sub(r"(?<!^0),(?=\d{3})", "", written).replace(",", "."))
        units = self._spelt(number.unit or nearby_unit)
        if number.unit is None:
            bare = [unit for unit, (low, high) in self.form.unitless.items() if low <= size <= high]
            units += bare or [self.analyte.unit]
        low, high = self.analyte.range
        for unit in units:
            standard = float(f"{size * self.form.units.get(unit, 1):.6g}")
            if low <= standard <= high:
                return Lab(number.start, number.end, self.name, written, unit, standard)
        return None

    def _spelt(self, written: str | None) -> list[str]:
        return [u for u, pattern in self.spellings.items() if pattern.fullmatch(written or "")]


# The tests that a heading names, in order. None is a test that the reader does not report.
Heading = list[_Test | None]


class LabReader:
    """Finds the results that a note reports for known analytes.

    `analytes` adds to `analytes.yml`, which explains the keys. Each number of a trend or a range
    ("55-60%") is a value, and so is a bound ("EF <20%"). Reference ranges, goals, thresholds,
    changes, ratios and implausible numbers are not.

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
        names = rf"(?:{words.any_of(self._headings)})(?![^\W\d])(?!(?<=\d)\d)"
        initials = re.escape("".join(sorted({synonym[0] for synonym in self._headings})))
        # Starting at the gap before a word lets the search skip most characters.
        self._name = re.compile(rf"\W(?=[{initials}])({names})")
        self._listed = re.compile(rf"({names})|(?:{words.any_of(words.OTHER_TESTS)})\b")
        self._token = words.token_pattern(names, units)
        unit = "|".join(map(words.unit_pattern, sorted(set(units))))
        self._value_first = re.compile(rf"\b(?:an?|with|showed) (\d+(?:\.\d+)?) ?({unit}) $")

    def read(self, text: str) -> list[Lab]:
        """Every value in the text, in reading order."""
        # The leading space gives the first word a gap before it, and moves offsets by one.
        folded = " " + words.lower_case(text)
        labs: list[Lab] = []
        position = 0
        while match := self._name.search(folded, position):
            heading, position = self._heading(folded, match)
            labs += self._values(folded, match.start(1), position, heading)
        return [lab._replace(start=lab.start - 1, end=lab.end - 1) for lab in labs]

    def _learn(self, synonyms: list[str], test: _Test, *others: None) -> None:
        for synonym in synonyms:
            key = " ".join(words.lower_case(synonym).split())
            owner = self._headings.setdefault(key, [test, *others])[0]
            if owner and owner.name != test.name:
                raise InputError(
                    f"analytes: {synonym!r} names both {owner.name} and {test.name}. "
                    f"Give it to one of them, or extend {owner.name} instead."
                )

    def _heading(self, text: str, first: re.Match[str]) -> tuple[Heading, int]:
        """The tests listed from this name on, as in "BUN and creatinine", and where they end."""
        heading: Heading = []
        match: re.Match[str] | None = first
        while match:
            tests = self._headings[" ".join(match[1].split())] if match[1] else [None]
            # "Blood urea nitrogen (BUN)" is one test.
            if tests[0] is None or heading[-1:] != tests:
                heading += tests
            end, short = match.end(), len(match[0].strip()) <= 5
            gap = BETWEEN_NAMES.match(text, end)
            match = gap and self._listed.match(text, gap.end())
        return heading, end + bool(short and ABBREVIATION_DOT.match(text, end))

    def _values(self, text: str, start: int, end: int, heading: Heading) -> list[Lab]:
        first = heading[0]
        assert first is not None
        left = text[max(start - LOOK_BACK, 0) : start]
        if first.excluded.search(left) or words.RULE.search(left):
            return []
        if listed := words.LISTED_TESTS.search(left):
            others = [w for w in re.findall(r"\w+", listed[0]) if w != "and"]
            heading = [*[None] * len(others), *heading]
        numbers = numbers_after(text, end, self._token, len(heading) > 1, first.exclude)
        if not numbers:
            if not (match := self._value_first.search(text, start - len(left), start)):
                return []
            return list(_series(text, first, [Number(*match.span(1), match[2], [])]))
        if not words.COMPARISONS.isdisjoint(numbers[0].before) and words.CONDITION.search(left):
            return []
        lists = _lists(numbers)
        width = min(len(heading), len(lists[0]))
        if width > 1:
            return list(_table(text, heading[-width:], lists))
        # A lone number after "BUN/creatinine" is a ratio, and after "BUN and creatinine" a large
        # whole one could be either test's.
        names, value = text[start:end], text[numbers[0].start : numbers[0].end]
        either = "," not in names and value.isdigit() and len(value) > 1
        if len(heading) > 1 and heading[-2] and ("/" in names or either):
            return []
        return list(_series(text, heading[-1], numbers)) if heading[-1] else []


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
