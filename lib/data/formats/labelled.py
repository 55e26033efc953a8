"""Stata, SPSS and SAS files, whose numbers may stand for labels.

A column of codes is read as its labels, so that it cannot be taken for a measurement.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyreadstat

from lib.data.formats import limits
from lib.data.formats.grid import Grid
from lib.data.formats.parquet import as_text
from lib.data.problems import some
from lib.errors import InputError

READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_NOT_RECORDED = re.compile(
    r"missing|unknown|refused|unavailable|no (data|answer|response)|^n/?[ak]$|"
    r"(not|n't) (known?|recorded|measured|done|available|applicable|assessed|stated|documented)",
    re.IGNORECASE,
)
_SENTINEL = re.compile(r"-\d+|9+[6-9]|(7{2,}|8{2,})|9+\.9+")
_NO_EVENT = re.compile(
    r"(no|not|none|never|without|absent|negative|normal|alive|living|surviv\w+|censored)\b",
    re.IGNORECASE,
)
_EVENT = re.compile(r"(yes|present|positive|event|dead|died|death|deceased|expired)\b", re.I)
# SAS's own formats, which need no catalogue.
_SAS_FORMAT = re.compile(
    r"\$.*|(BEST|COMMA|DOLLAR|PERCENT|[DEFZ]|)X?[\d.]*|.*(DATE|TIME|YY|8601).*"
)

Labels = Mapping[Any, str]


def read_labelled(path: Path) -> Grid:
    """Values that the file itself marks as missing come from pyreadstat as blanks."""
    read = getattr(pyreadstat, READERS[path.suffix.lower()])
    remarks: list[str] = []
    try:
        _, about = read(path, metadataonly=True)
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        # A SAS transport file does not state its length, so stop just past the limit.
        most = min(limits.MAX_ROWS, limits.MAX_CELLS // max(about.number_columns, 1))
        frame, about = read(path, row_limit=most + 1)
        labels = about.variable_value_labels
        if path.suffix.lower() in (".sas7bdat", ".xpt"):
            labels, remarks = _sas_labels(path, about.original_variable_types)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise InputError(
            f"{path} cannot be read as a {path.suffix} file ({error}). Export it again, as UTF-8."
        ) from None
    limits.check_shape(path, *frame.shape)
    columns, told = [], defaultdict(list)
    for name in frame:
        values = frame[name]
        if about.readstat_variable_types[name] == "float" and values.dtype == float:
            values = values.astype(np.float32)  # or Stata's 5.1 is 5.099999904632568
        if labels.get(name):
            values, how = _apply_labels(values, labels[name])
            told[how].append(name)
        columns.append(as_text(path, name, pa.chunked_array([pa.array(values, from_pandas=True)])))
    remarks += [f"{how}: {some(names, 10)}." for how, names in told.items() if how]
    return Grid(list(frame), columns, np.arange(len(frame)) + 1, remarks=remarks)


def _sas_labels(path: Path, formats: Mapping[str, str | None]) -> tuple[dict, list[str]]:
    """SAS keeps labels in a catalogue, which is looked for beside the table."""
    known: dict[str, Labels] = {}
    for catalogue in (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat")):
        if catalogue.exists():
            found = pyreadstat.read_sas7bcat(catalogue)[1].value_labels
            known |= {name.upper(): labels for name, labels in found.items()}
    names = {column: (name or "").upper().rstrip("0123456789.") for column, name in formats.items()}
    labels = {column: known[name] for column, name in names.items() if name in known}
    absent = [c for c, name in names.items() if c not in labels and not _SAS_FORMAT.fullmatch(name)]
    remark = (
        f"These columns may be codes, whose labels the file does not hold: {some(absent, 10)}. "
        "Put formats.sas7bcat beside it, or give their `levels`."
    )
    return labels, [remark] if absent else []


def _apply_labels(values: pd.Series, labels: Labels) -> tuple[pd.Series, str]:
    """The values to read, and how they were chosen, if the user should know."""
    present = set(values.dropna().unique()) - {""}
    if not pd.api.types.is_string_dtype(values):
        if not all(isinstance(value, int | float | np.number) for value in present):
            return values, ""  # dates
        labels = {code: label for code, label in labels.items() if not isinstance(code, str)}
        blanks = _missing_codes(present, labels)
        meanings, recorded = labels.keys() - blanks, present - blanks
        if meanings | recorded <= {0, 1} and _marks_an_event(labels.get(0, ""), labels.get(1, "")):
            how = "Read as no (0), yes (1) or missing, as their labels say"
            return values.mask(values.isin(blanks)), how
        if len(meanings) < 2 or 2 * len(recorded & meanings) < len(recorded):
            how = "Read as numbers, with their labelled codes for missing left blank"
            return values.mask(values.isin(blanks)), how if present & blanks else ""
    words = {code: labels.get(code) or str(code).removesuffix(".0") for code in present}
    return values.map(words).astype("str"), "Read as their value labels"


def _marks_an_event(zero: str, one: str) -> bool:
    """Whether 1 means that something happened: Alive and Dead, but not Male and Female."""
    agrees = _NO_EVENT.match(zero) or _EVENT.match(one)
    reversed_ = _EVENT.match(zero) or _NO_EVENT.match(one)
    return bool(agrees and not reversed_)


def _missing_codes(present: set[float], labels: Labels) -> set[float]:
    """By its label or, in any language, as a 999 or -1 beyond the unlabelled values."""
    plain = present - labels.keys()
    sentinels = {code for code in labels if _SENTINEL.fullmatch(f"{code:.10g}")}
    if not plain and len(sentinels) < len(labels):
        sentinels.clear()  # Among codes, 9 may be "Other".
    low, high = min(plain, default=0), max(plain, default=0)
    return {
        code
        for code, label in labels.items()
        if _NOT_RECORDED.search(label)
        or (
            code in sentinels
            and (code < 0 <= low or code > high)
            and not re.search(r"\d", label)  # "99 or older" is an age.
        )
    }
