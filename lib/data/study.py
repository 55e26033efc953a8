"""The study file: which tables to read, and what their columns mean."""

# ruff: noqa: RUF012 (pydantic copies each default)

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from lib.data.values import column_key, plain_spelling, to_flags
from lib.data.yaml_keys import BACKSLASH_FIX, Keys, Names, as_list, read_yaml, short_for
from lib.errors import InputError
from lib.paths import MOCK_STUDY

Timing = Literal["before", "during", "after"]
TIMINGS: tuple[Timing, ...] = get_args(Timing)
Check = Literal[
    "give_away",
    "identifier",
    "date",
    "free_text",
    "unit",
    "missing_code",
    "implausible",
    "empty",
    "repeated_patients",
    "unread_notes",
    "few_events",
    "overlap",
]
Rows = Literal["keep", "drop"]


class Variable(Keys):
    """All that a predictor's column means. Whatever is left out is inferred when it is loaded.

    `levels` are the labels that a cohort holds, and `codes` give the label for each value of the
    table. `levels: {1: Male, 2: Female}` is short for both. A yes/no variable has no `levels`.
    """

    type: Literal["number", "binary", "category", "ordered"] | None = None
    label: str | None = None
    unit: str | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    levels: list[str] | None = None
    codes: dict[str, str] | None = None
    missing: Names = []
    at_limit: bool = False
    timing: Timing | None = None
    definition: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _codes_and_labels(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        codes = given.get("levels") or given.get("codes")
        if not isinstance(codes, dict):
            return given
        if not all(isinstance(label, str | int) and label != "" for label in codes.values()):
            raise ValueError("give each code a label, as in `levels: {1: Male, 2: Female}`")
        codes = {str(code): str(label) for code, label in codes.items()}
        labels = list(dict.fromkeys(codes.values()))
        if given.get("type") in (None, "binary"):
            yes_no = set(to_flags(labels)) <= {0, 1}
            given = given | {"type": "binary" if yes_no else "category"}
        return given | {"codes": codes, "levels": None if given["type"] == "binary" else labels}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key in ("range", "at_limit"):
            if getattr(self, key) and (self.levels or self.type not in (None, "number")):
                raise ValueError(f"only a number has a `{key}`. Remove it, or write `type: number`")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("write `range` as [lowest, highest]")
        if self.levels and self.type in ("number", "binary"):
            raise ValueError("`levels` need `type: category` or `type: ordered`")
        if len({level.lower() for level in self.levels or []}) < len(self.levels or []):
            raise ValueError("a level is listed twice. Case does not tell levels apart")
        if self.type == "ordered" and not self.levels:
            raise ValueError("an ordered variable needs its `levels`, lowest first")
        return self


class Filter(Keys):
    """The rows to keep: those with one of `values`, or from `min` to `max` inclusive."""

    values: Names = []
    min: FiniteFloat | datetime.date | None = None
    max: FiniteFloat | datetime.date | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = {type(limit) for limit in (self.min, self.max) if limit is not None}
        if len(kinds) + bool(self.values) != 1:
            raise ValueError("give a list of values, or `min` and `max` as numbers or as dates")
        return self


Filters = dict[str, Annotated[Filter, short_for("values")]]


class Outcome(Keys):
    """A yes/no column, a column with its `positive` values or with dates, or `any_of` several.

    It is unknown in the rows that its own `include` does not keep.
    """

    name: str
    label: str | None = None
    definition: str | None = None
    positive: Names = []
    negative: Names = []
    unknown: Names = []
    date_recorded: bool = False
    any_of: Names = []
    include: Filters = {}

    @model_validator(mode="after")
    def _one_definition(self) -> Self:
        if bool(self.positive) + bool(self.any_of) + self.date_recorded > 1:
            raise ValueError("give `positive` or `any_of` or `date_recorded`, not two of them")
        if self.any_of and (self.negative or self.unknown):
            raise ValueError("`negative` and `unknown` belong to the outcomes under `any_of`")
        lists = (self.positive, self.negative, self.unknown)
        values = [value for each in lists for value in set(map(plain_spelling, each))]
        if twice := [value for value in values if values.count(value) > 1]:
            raise ValueError(f"put {twice[0]!r} in one of `positive`, `negative` and `unknown`")
        return self


class Score(Keys):
    """An existing score. On the scale of `points` it only ranks patients, and is not a risk."""

    column: str
    label: str
    scale: Literal["percent", "probability", "points"] = "points"

    @model_validator(mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("label"):
            return given | {"label": given.get("column") or "score"}
        return given


def _cuts_by_column(given: Any) -> Any:
    """`[sex, {age: [65, 75]}]` is short for `{sex: [], age: [65, 75]}`."""
    cuts: dict[Any, Any] = {}
    for each in given if isinstance(given, list | tuple) else [given]:
        cuts |= each if isinstance(each, dict) else {str(each): None}
    return {name: [] if each is None else as_list(each) for name, each in cuts.items()}


def variable_named(variables: Mapping[str, Variable], name: str) -> Variable:
    return next((v for k, v in variables.items() if column_key(k) == column_key(name)), Variable())


class Section(Keys):
    """The keys that `registry` and `notes` share."""

    path: Path
    external: Path | None = None
    external_columns: Path | None = None
    truth: Path | None = None
    id: str | None = None
    patient: str | None = None
    missing: Names = []
    include: Filters = {}
    hidden_rows: Rows | None = None
    duplicate_rows: Rows | None = None
    date: str | None = None
    validate_from: datetime.date | None = None
    subgroups: Annotated[dict[str, list[FiniteFloat]], BeforeValidator(_cuts_by_column)] = {}
    score: Annotated[Score, short_for("column")] | None = None
    accept: dict[Check, Names] = {}

    @property
    def score_column(self) -> str | None:
        return self.score.column if self.score else None

    def variable(self, name: str) -> Variable:
        """What the section declares about a column."""
        return variable_named(getattr(self, "variables", {}), name)

    @model_validator(mode="after")
    def _keys_that_need_others(self) -> Self:
        for key, needed in [
            ("validate_from", "date"),
            ("external_columns", "external"),
            ("truth", "id"),
            ("note_date", "date"),
            ("note_date", "id"),
        ]:
            if getattr(self, key, None) and not getattr(self, needed):
                raise ValueError(f"`{key}` needs `{needed}` too. Add it")
        return self


class Registry(Section):
    outcomes: Annotated[
        list[Annotated[Outcome, short_for("name")]], Field(min_length=1), BeforeValidator(as_list)
    ]
    exclude: Names = []
    variables: dict[str, Annotated[Variable, BeforeValidator(lambda given: given or {})]] = {}
    variable_sets: dict[str, Names] = {}
    example_patients: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _distinct_outcomes(self) -> Self:
        names = [outcome.name.casefold() for outcome in self.outcomes]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"`outcomes` lists {repeated[0]!r} twice. Remove one")
        return self


class Notes(Section):
    text: str
    outcome: Annotated[Outcome, short_for("name")]
    note_date: str | None = None

    @property
    def outcomes(self) -> list[Outcome]:
        return [self.outcome]


class Study(Keys):
    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")] = "study"
    title: str = "Risk study"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    patient_level: bool = False
    names: Names = []
    mock: bool = False
    credit: str | None = None
    predict_at: Timing = "before"
    models: dict[str, dict[str, Any]] = {}
    analytes: dict[str, Any] = {}
    registry: Registry | None = None
    notes: Notes | None = None

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not (self.registry or self.notes):
            raise ValueError("add a `registry` or a `notes` section. `riskbook init` drafts one")
        return self


def load_study(path: Path | str | None = None, data_dir: Path | str | None = None) -> Study:
    """Read a study file, or the mock study. Table paths come back absolute."""
    path = Path(path or MOCK_STUDY).expanduser().resolve()
    keys = read_yaml(path, "study file", "riskbook init")
    slug = re.sub(r"\W+", "-", path.stem.lower()).strip("-") or "study"
    keys.setdefault("name", "mock" if path == MOCK_STUDY else slug)
    base = Path(data_dir or path.parent).expanduser().resolve()
    for section in (keys.get("registry"), keys.get("notes")):
        for key in ("path", "external", "external_columns", "truth"):
            if isinstance(section, dict) and section.get(key) and isinstance(section[key], str):
                if re.search(r"[\x00-\x1f]", written := section[key].strip()):
                    raise InputError(f"{path}, key `{key}` reads {written!r}. {BACKSLASH_FIX}")
                # A study file written on Windows must open elsewhere too.
                section[key] = base / Path(written.replace("\\", "/")).expanduser()
    return Study.from_keys(keys, path)
