"""The study file: which tables to read, and what their columns mean."""

import datetime
import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)

from lib.errors import InputError
from lib.paths import MOCK_STUDY

Timing = Literal["before", "during", "after"]
TIMINGS: tuple[Timing, ...] = get_args(Timing)
Check = Literal["give_away", "identifier", "date", "free_text", "unit", "few_events", "overlap"]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else [value]


Names = Annotated[list[str], BeforeValidator(_as_list)]


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f"write `key: value` pairs here, from: {', '.join(cls.model_fields)}")
        for key in given:
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1)
                fix = "Did you mean {}?" if close else "The keys here are: {}"
                raise ValueError(
                    f"unknown key `{key}`. " + fix.format(", ".join(close or cls.model_fields))
                )
        return {key: value for key, value in given.items() if value not in (None, "")}


class Variable(_Keys):
    """A predictor. Whatever is left out is inferred when the table is loaded."""

    type: Literal["number", "binary", "category", "ordered"] | None = None
    label: str | None = None
    unit: str | None = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    levels: list[str] | None = None
    timing: Timing | None = None
    definition: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.range and (self.levels or self.type not in (None, "number")):
            raise ValueError("only a number has a `range`. Remove it, or write `type: number`")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("write `range` as [lowest, highest]")
        if self.levels and self.type in ("number", "binary"):
            raise ValueError("`levels` need `type: category` or `type: ordered`")
        if len({level.lower() for level in self.levels or []}) < len(self.levels or []):
            raise ValueError("a level is listed twice. Case does not tell levels apart")
        if self.type == "ordered" and not self.levels:
            raise ValueError("an ordered variable needs its `levels`, lowest first")
        return self


class Outcome(_Keys):
    """A yes/no column, a column with its `positive` values, or `any_of` several columns."""

    name: str
    label: str | None = None
    definition: str | None = None
    positive: Names = []
    any_of: Names = []

    @model_validator(mode="after")
    def _one_definition(self) -> Self:
        if self.positive and self.any_of:
            raise ValueError("give `positive` or `any_of`, not both")
        return self


class Filter(_Keys):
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


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda v: v if isinstance(v, dict | BaseModel) else {key: v})


class Section(_Keys):
    """The keys that `registry` and `notes` share."""

    path: Path
    external: Path | None = None
    truth: Path | None = None
    id: str | None = None
    patient: str | None = None
    missing: Names = []
    include: dict[str, Annotated[Filter, _short_for("values")]] = {}
    date: str | None = None
    validate_from: datetime.date | None = None
    subgroups: Names = []
    score: str | None = None
    accept: dict[Check, Names] = {}

    @model_validator(mode="after")
    def _keys_that_need_others(self) -> Self:
        for key, needed in [
            ("validate_from", "date"),
            ("truth", "id"),
            ("note_date", "date"),
            ("note_date", "id"),
        ]:
            if getattr(self, key, None) and not getattr(self, needed):
                raise ValueError(f"`{key}` needs `{needed}` too. Name that column")
        return self


class Registry(Section):
    outcomes: Annotated[
        list[Annotated[Outcome, _short_for("name")]], Field(min_length=1), BeforeValidator(_as_list)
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
    outcome: Annotated[Outcome, _short_for("name")]
    note_date: str | None = None

    @property
    def outcomes(self) -> list[Outcome]:
        return [self.outcome]


class Study(_Keys):
    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")] = "study"
    title: str = "Risk study"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    patient_level: bool = False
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
    keys = _read_yaml(path)
    slug = re.sub(r"\W+", "-", path.stem.lower()).strip("-") or "study"
    keys.setdefault("name", "mock" if path == MOCK_STUDY else slug)
    base = Path(data_dir or path.parent).expanduser().resolve()
    for section in (keys.get("registry"), keys.get("notes")):
        for key in ("path", "external", "truth"):
            if isinstance(section, dict) and section.get(key) and isinstance(section[key], str):
                section[key] = base / Path(section[key]).expanduser()
    try:
        return Study.model_validate(keys)
    except ValidationError as error:
        raise InputError("\n".join(_explain(path, found) for found in error.errors())) from None


def _as_written(loader: yaml.SafeLoader, node: Any) -> str:
    return loader.construct_scalar(node)


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as written: to YAML, a level `no` is false and a code `010` is eight."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"`{key.value}` is repeated", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _as_written)


class _SettingsLoader(yaml.SafeLoader):
    """Reads numbers, among them 1e-3, which YAML 1.1 takes for text."""


_SettingsLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"\d+(\.\d*)?[eE][-+]?\d+$"), list("0123456789")
)
_SettingsLoader.add_constructor("tag:yaml.org,2002:timestamp", _as_written)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        source = path.read_bytes()
        keys = yaml.load(source, _TextLoader)
        if not isinstance(keys, dict):
            raise InputError(f"{path} is not a study file. Draft one with `riskbook init`.")
        # These have no schema here to say which of their values are numbers.
        typed = yaml.load(source, _SettingsLoader) if keys.keys() & {"models", "analytes"} else {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a study file.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: {error.problem}. Indent with spaces, give each key once, and "
            "put quotes around text that holds punctuation."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save the study file as UTF-8.") from None
    return keys | {key: typed[key] for key in ("models", "analytes") if key in typed}


def _explain(path: Path, error: Any) -> str:
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in error["loc"])
    if error["type"] == "missing":
        problem = "this is required. Add it"
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"].startswith("date"):
        problem = f"write the date as 2024-01-31, not {error['input']}"
    elif error["type"] == "dict_type":
        problem = f"write `name: value` pairs here, not {error['input']!r:.60}"
    else:
        problem = f"{error['msg']}, not {error['input']!r:.60}"
    place = f"{path}, key `{key.removesuffix('.[key]')}`" if key else path
    return f"{place}: {problem}" + ("" if problem.endswith("?") else ".")
