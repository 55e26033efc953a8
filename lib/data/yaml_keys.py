"""Reading and writing the YAML that users edit, with messages that name the key at fault."""

import difflib
import math
import re
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from lib.errors import InputError

BACKSLASH_FIX = "Inside double quotes a backslash is an escape. Use single quotes, or write /."


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else [value]


Names = Annotated[list[str], BeforeValidator(as_list)]


class Keys(BaseModel):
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

    @classmethod
    def from_keys(cls, keys: dict[str, Any], path: Path) -> Self:
        """Refuses with every key of the file at `path` that is wrong."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            raise InputError("\n".join(_explain(path, each) for each in error.errors())) from None


def short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda v: v if isinstance(v, dict | BaseModel) else {key: v})


def quote(text: str) -> str:
    """Text as YAML, also inside brackets.

    >>> quote("age"), quote("999"), quote("EF, %")
    ('age', '999', '"EF, %"')
    """
    word = re.fullmatch(r"[A-Za-z][\w./-]*", text) and yaml.safe_load(text) == text
    if word or re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", text):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()


def flow(value: Any) -> str:
    """A value as one line of YAML.

    >>> flow({"range": (0.5, 20.0), "missing": ["?"], "at_limit": True})
    '{range: [0.5, 20], missing: ["?"], at_limit: true}'
    """
    if isinstance(value, dict):
        return "{" + ", ".join(f"{quote(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, int | float) else quote(str(value))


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


def read_yaml(path: Path, kind: str, drafter: str) -> dict[str, Any]:
    """The keys of a `kind` of file, such as "study file", which the command `drafter` drafts."""
    try:
        source = path.read_bytes()
        keys = yaml.load(source, _TextLoader)
        if not isinstance(keys, dict):
            raise InputError(f"{path} is not a {kind}. Draft one with `{drafter}`.")
        # These have no schema here to say which of their values are numbers.
        typed = yaml.load(source, _SettingsLoader) if keys.keys() & {"models", "analytes"} else {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a {kind}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        fix = "Indent with spaces, give each key once, and quote text that holds punctuation."
        fix = BACKSLASH_FIX if "escape" in str(error.problem) else fix
        raise InputError(f"{path}, line {line}: {error.problem}. {fix}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save the {kind} as UTF-8.") from None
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
