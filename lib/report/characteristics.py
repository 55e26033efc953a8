"""Describing a cohort, so that no table gives away a count that another hides.

Every count of a variable comes from one division of the rows, in `_divided`. A figure is a number,
or text such as "<11" where it is concealed.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort
from lib.data.people import looks_like_people
from lib.data.study import Variable
from lib.privacy import FEW, HIDDEN, MIN_PATIENTS, show_counts
from lib.report.overlaps import hide_overlaps

MEDIAN, MISSING = "median (quartiles)", "not recorded"
FORMAT = "{:,.10g}"  # of counts and medians alike
ROUNDING = 20
MOST_CODES = 5
_SCORE = "Existing score"
REASONS = {
    "missing code": "Missing code",
    "outside": "Out of range",
    "unseen category": "Unseen category",
}

type Hidden = Mapping[str, Collection[str]]  # for each variable, the levels to hide


def table_one(
    cohorts: Mapping[str, Cohort], patient_level: bool = False, score: str = _SCORE
) -> pd.DataFrame:
    """Every variable and the existing score, under their labels, for cohorts that do not overlap.

    A cohort's columns are its name (a count or a median), with " %", " lower" and " upper".
    `score` is the existing score's label.
    """
    first = next(iter(cohorts.values()))
    groups = dict(zip(cohorts, _with_codes_counted(cohorts.values(), patient_level), strict=True))
    hidden = {name: _hidden_in(cohort, patient_level) for name, cohort in cohorts.items()}
    return characteristics(groups, _labels(first, score), _binary(first), patient_level, hidden)


def table_one_by_outcome(
    cohort: Cohort, outcome: str, patient_level: bool = False, score: str = _SCORE
) -> pd.DataFrame:
    """`table_one` for "All" and for each side of one outcome, without columns that name people."""
    people = [name for name, each in cohort.variables.items() if looks_like_people(name, each)]
    data = _with_codes_counted([cohort], patient_level)[0].drop(columns=people)
    label, hidden = cohort.outcomes[outcome], _hidden_in(cohort, patient_level)
    return by_outcome(data, label, _labels(cohort, score), _binary(cohort), patient_level, hidden)


def characteristics(
    groups: Mapping[str, pd.DataFrame],
    labels: Mapping[str, str],
    binary: Collection[str] = (),
    patient_level: bool = False,
    hidden: Mapping[str, Hidden] | None = None,
) -> pd.DataFrame:
    """`describe` for each column of each group, side by side, less what is `hidden` in the group.

    Groups must not overlap: the difference between a cohort and most of it is a small count.
    """
    described: dict[str, dict] = {group: {} for group in groups}
    for group, data in groups.items():
        for name, values in data.items():
            levels = hidden[group].get(name, ()) if hidden else ()
            described[group][name] = describe(values, name in binary, patient_level, levels)
    sizes = {group: conceal([len(data)], patient_level)[0] for group, data in groups.items()}
    return _side_by_side(described, sizes, labels)


def by_outcome(
    data: pd.DataFrame,
    label: pd.Series,
    labels: Mapping[str, str],
    binary: Collection[str] = (),
    patient_level: bool = False,
    hidden: Hidden | None = None,
) -> pd.DataFrame:
    """`characteristics` of "All" rows, and of `outcome_groups`, which add up to them.

    Give `hidden` if another table describes all the rows, so that the two hide the same.
    """
    groups = outcome_groups(label, patient_level)
    whole: Hidden = {}
    split: Hidden = {}
    if not patient_level:
        whole = hidden or _hidden_together(dict(data), binary, [np.arange(len(data))])
        if rows := [np.flatnonzero(mask) for mask in groups.values()]:
            split = _hidden_together(dict(data), binary, rows, whole)
    described: dict[str, dict] = {group: {} for group in ["All", *groups]}
    for name, values in data.items():
        how = name in binary, patient_level
        described["All"][name] = describe(values, *how, whole.get(name, ()))
        for group, table in describe_parts(values, groups, *how, split.get(name, ())).items():
            described[group][name] = table
    sizes = {"All": conceal([len(data)], patient_level)[0]}
    return _side_by_side(described, sizes | {g: rows.sum() for g, rows in groups.items()}, labels)


def outcome_groups(label: pd.Series, patient_level: bool = False) -> dict[str, pd.Series]:
    """A mask for each side of an outcome, or none if a side is a small count."""
    groups = {"No event": label == 0, "Event": label == 1}
    unknown = label.isna()
    if not patient_level and min(rows.sum() for rows in groups.values()) < MIN_PATIENTS:
        return {}
    if unknown.sum() >= (1 if patient_level else 4 * MIN_PATIENTS):
        return groups | {"Outcome not recorded": unknown}
    if unknown.any():  # as a group of their own, they would have nearly every row concealed
        return {"No event, or not recorded": label != 1, "Event": label == 1}
    return groups


def describe(
    values: pd.Series,
    binary: bool = False,
    patient_level: bool = False,
    hidden: Collection[str] = (),
) -> pd.DataFrame:
    """Each level's `value` and `percent` of all rows, or a median with `lower` and `upper`.

    A category's small count is added to another level's, which would otherwise have to be hidden.
    A number has quartiles, not a mean: the mean of a mostly constant number counts its exceptions.
    The `hidden` levels are concealed whatever their size.

    >>> describe(pd.Series(["F"] * 40 + ["M"] * 52 + [None] * 8, dtype="category"))["value"]
    F                                48
    M                                52
    not recorded    <11, counted with F
    Name: value, dtype: object
    """
    counts = _counts(values, binary)
    shown = counts.astype(object)
    if not patient_level and (hidden := _levels_to_hide(counts.to_frame(), hidden)):
        few = counts.index[[each == FEW for each in conceal(counts)]]
        shown[hidden], shown[few] = HIDDEN, FEW
        hosts = [level for level in hidden if level not in (*few, MISSING)]
        if _is_category(values) and len(hosts) == 1 and counts[hosts[0]] >= MIN_PATIENTS:
            shown[hidden], shown[few] = (
                f"counted with {hosts[0]}",
                f"{FEW}, counted with {hosts[0]}",
            )
            # This sum is what subtracting the other levels from the total gives anyway.
            shown[hosts[0]] = int(counts[hidden].sum())
    return _described(values, shown, binary, patient_level)


def describe_parts(
    values: pd.Series,
    groups: Mapping[str, pd.Series],
    binary: bool = False,
    patient_level: bool = False,
    hidden: Collection[str] = (),
) -> dict[str, pd.DataFrame]:
    """`describe` for groups that add up to all of `values`, whose own `describe` may be shown too.

    A level that is small in one group is hidden in all, since the others would give it away.
    """
    if not groups:
        return {}
    counts = pd.DataFrame({group: _counts(values[rows], binary) for group, rows in groups.items()})
    shown = counts.astype(object)
    if not patient_level and (hidden := _levels_to_hide(counts, hidden)):
        shown.loc[hidden] = HIDDEN
        # Said of one group alone, "<11" tells a reader no more than that group's own table would.
        rarest = counts.sum().idxmin()
        shown.loc[[each == FEW for each in conceal(counts[rarest])], rarest] = FEW
        if len(hidden) == 2 and hidden[1] == MISSING and _is_category(values):
            shown.loc[hidden[0]] = counts.loc[hidden].sum()
            shown.loc[MISSING] = f"counted with {hidden[0]}"
    return {
        group: _described(values[rows], shown[group], binary, patient_level)
        for group, rows in groups.items()
    }


def conceal(counts: Collection[int], patient_level: bool = False) -> list[int | str]:
    """`show_counts`, with the counts that may be shown left as numbers.

    >>> conceal([60, 36, 4])
    ['hidden', 36, '<11']
    """
    texts = show_counts(pd.Series(list(counts)), patient_level, percent=False)
    return [
        text if text in (FEW, HIDDEN) else int(n) for n, text in zip(counts, texts, strict=True)
    ]


def rounded_count(count: int, total: int, patient_level: bool = False) -> int | str:
    """A part of `total` that overlaps others, so that their differences would be small counts.

    >>> rounded_count(1234, 2000), rounded_count(3, 2000), rounded_count(1999, 2000)
    (1240, '<11', 'all but <11')
    """
    if patient_level or count == 0:
        return int(count)
    if count < MIN_PATIENTS:
        return FEW
    if total - count < MIN_PATIENTS:
        return "all" if count == total else f"all but {FEW}"
    return int(round(count / ROUNDING) * ROUNDING)


def as_text(figure: float | str) -> str:
    """A figure of these tables, for a sentence or a diagram."""
    return figure if isinstance(figure, str) else FORMAT.format(figure)


def with_unit(variable: Variable) -> str:
    return f"{variable.label} ({variable.unit})" if variable.unit else str(variable.label)


def account_for_gaps(cohort: Cohort, patient_level: bool = False) -> pd.DataFrame:
    """For each column with gaps, their number and its division by reason.

    Where `table_one` conceals the number, every reason is hidden, since they add up to it. A reason
    for only some gaps is rounded: its rows could be nearly the same as another column's gaps.
    """
    flags = {**cohort.outcomes, **cohort.components}
    hidden = _hidden_in(cohort, patient_level)
    empty = pd.Series(np.nan, cohort.ids.index)
    changed = cohort.set_missing
    columns = {**_columns(cohort), **flags}
    columns |= {name: empty for name in changed["variable"] if name not in columns}
    rows: dict[str, list[int | str]] = {}
    for name, values in columns.items():
        if not (gaps := values.isna().sum()):
            continue
        own = changed[changed["variable"] == name].drop_duplicates()
        counts = [
            own["values"][own["reason"].str.startswith(start)].sum() if len(own) else 0
            for start in REASONS
        ]
        parts = conceal([gaps - sum(counts), *counts], patient_level)
        if MISSING in hidden.get(name, ()):
            rows[name] = [FEW if gaps < MIN_PATIENTS else HIDDEN, *[HIDDEN] * len(parts)]
            continue
        for place, part in enumerate(parts):
            if not patient_level and isinstance(part, int) and 0 < part < gaps:
                parts[place] = f"about {as_text(rounded_count(part, gaps))}"
        rows[name] = [*conceal([gaps], patient_level), *parts]
    titles = ["Not recorded", "Blank", *REASONS.values()]
    return pd.DataFrame(list(rows.values()), list(rows), titles)


def _columns(cohort: Cohort) -> pd.DataFrame:
    if cohort.score is None or cohort.score.name in cohort.data:
        return cohort.data
    return cohort.data.join(cohort.score)


def _with_codes_counted(cohorts: Collection[Cohort], patient_level: bool) -> list[pd.DataFrame]:
    """`_columns`, with a number that is really a code, such as 1 or 2 for sex, as a category."""
    tables = [_columns(cohort) for cohort in cohorts]
    flags = {name for cohort in cohorts for name in _binary(cohort)}
    for name in set(tables[0].select_dtypes("number")) - flags:
        counts = pd.concat([table[name].value_counts() for table in tables if name in table])
        codes = np.unique(counts.index)
        common = patient_level or counts.min() >= MIN_PATIENTS
        if 0 < len(codes) <= MOST_CODES and (codes % 1 == 0).all() and common:
            kind = pd.CategoricalDtype(codes.astype(int))
            tables = [table.astype({name: kind}) if name in table else table for table in tables]
    return tables


def _labels(cohort: Cohort, score: str) -> dict[str, str]:
    labels = {name: with_unit(variable) for name, variable in cohort.variables.items()}
    return labels if cohort.score is None else {cohort.score.name: score} | labels


def _binary(cohort: Cohort) -> list[str]:
    return [name for name, variable in cohort.variables.items() if variable.type == "binary"]


def _is_category(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _divided(values: pd.Series, binary: bool) -> tuple[list[str], Array]:
    """The levels, the last being no value, and each row's place among them. A number has one."""
    if binary:
        levels, codes = ["no", "yes"], (values == 1).to_numpy(np.int8)
    elif _is_category(values):
        levels, codes = list(map(str, values.cat.categories)), values.cat.codes.to_numpy()
        levels = [f'"{level}"' if level == MISSING else level for level in levels]
    else:
        levels, codes = [MEDIAN], np.zeros(len(values), np.int8)
    return [*levels, MISSING], np.where(values.isna(), len(levels), codes)


def _counts(values: pd.Series, binary: bool) -> pd.Series:
    levels, codes = _divided(values, binary)
    return pd.Series(np.bincount(codes, minlength=len(levels)), levels)


def _levels_to_hide(counts: pd.DataFrame, given: Collection[str] = ()) -> list[str]:
    """Of levels by groups: `given`, the small ones, and others until no group has few in all."""
    cells = counts.to_numpy()
    totals = cells.sum(axis=1)
    hidden = counts.index.isin(given) | ((cells > 0) & (cells < MIN_PATIENTS)).any(axis=1)
    if hidden.any():
        hidden |= np.array([isinstance(n, str) for n in conceal(totals)])
    for level in np.flatnonzero(totals):
        together = cells[hidden].sum(axis=0)
        if hidden.sum() == 1 or ((together > 0) & (together < MIN_PATIENTS)).any():
            hidden[level] = True
    return list(counts.index[hidden])


def _hidden_in(cohort: Cohort, patient_level: bool) -> Hidden:
    """What every table of this whole cohort hides, so that none fills a gap in another."""
    if patient_level:
        return {}
    columns = {**cohort.components, **_with_codes_counted([cohort], False)[0], **cohort.outcomes}
    binary, rows = {*cohort.outcomes, *_binary(cohort)}, np.arange(len(cohort))
    return _hidden_together(columns, binary, [rows], fixed=list(cohort.outcomes))


def _hidden_together(
    columns: Mapping[str, pd.Series],
    binary: Collection[str],
    groups: list[Array],
    given: Hidden | None = None,
    fixed: Collection[str] = (),
) -> Hidden:
    """`_levels_to_hide` in these groups of rows, and then `hide_overlaps`."""
    found, codes, marks = {}, {}, {}
    for name, values in columns.items():
        levels, places = _divided(values, name in binary)
        counts = np.transpose([np.bincount(places[rows], minlength=len(levels)) for rows in groups])
        found[name] = _levels_to_hide(pd.DataFrame(counts, levels), (given or {}).get(name, ()))
        if counts.any(axis=1).sum() > 1:
            codes[name], marks[name] = places, pd.Series(np.isin(levels, found[name]), levels)
    # A yes/no variable gives way to a category, which would lose more.
    names = sorted(codes, key=lambda name: (name not in fixed, not _is_category(columns[name])))
    hidden = hide_overlaps(
        [codes[name] for name in names],
        [marks[name].to_numpy() for name in names],
        groups,
        sum(name in fixed for name in names),
    )
    return found | {name: list(marks[name].index[h]) for name, h in zip(names, hidden, strict=True)}


def _described(
    values: pd.Series, shown: pd.Series, binary: bool, patient_level: bool
) -> pd.DataFrame:
    percent = 100 * pd.to_numeric(shown, errors="coerce") / max(len(values), 1)
    table = pd.DataFrame({"value": shown, "percent": percent, "lower": np.nan, "upper": np.nan})
    if not binary and not _is_category(values):
        median, lower, upper = (float(f"{q:.3g}") for q in values.quantile([0.5, 0.25, 0.75]))
        # Each half, or each quarter, must stand for enough patients.
        parts = 4 if patient_level else values.count() // MIN_PATIENTS
        table.loc[MEDIAN, "value"] = median if parts >= 2 or not values.count() else HIDDEN
        table.loc[MEDIAN, "percent"] = np.nan
        table.loc[MEDIAN, ["lower", "upper"]] = (lower, upper) if parts >= 4 else np.nan
    return table.drop(index=["no"] if binary else [])


def _side_by_side(
    described: Mapping[str, Mapping[str, pd.DataFrame]],
    sizes: Mapping[str, int | str],
    labels: Mapping[str, str],
) -> pd.DataFrame:
    """The groups' sizes and then their variables, without a row for gaps where there are none."""
    groups = []
    for group, tables in described.items():
        size = pd.DataFrame({"value": [sizes[group]]}, ["number"], dtype=object)
        table = pd.concat([size, *tables.values()], keys=["Rows", *tables])
        ends = {"value": "", "percent": " %", "lower": " lower", "upper": " upper"}
        groups.append(table.rename(columns={old: group + end for old, end in ends.items()}))
    table = pd.concat(groups, axis="columns")
    figures = table[list(described)]
    no_gaps = (figures.isna() | (figures == 0)).all(axis="columns")
    table = table[~(no_gaps & (table.index.get_level_values(1) == MISSING))]
    table = table.dropna(axis="columns", how="all").rename(dict(labels), level=0)
    return table.rename_axis(["Variable", "Value"])
