"""`riskbook validate`: a saved model's measures on a new table, a report, and an updated model."""

import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from lib.data.read import Rows
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS
from lib.report.estimates import with_interval
from lib.saved import folder, load_model
from lib.saved.updating import LEFT_AS_IT_WAS, Update, fit_update, updated_card
from lib.saved.validation import Validation, validate
lazy from lib.builder.report import write_report


def validate_model(
    model_dir: Path | str,
    table: Rows,
    *,
    columns: Path | str | None = None,
    out: Path | str | None = None,
    recalibrate: Path | str | None = None,
    notes: Rows | None = None,
    accept: Collection[str] = (),
    tell: Callable[[str], None] = warnings.warn,
) -> pd.DataFrame:
    """The measures that the command prints. `tell` is given each message.

    `out` is a folder for the report, and `recalibrate` one for the updated model.
    """
    model = load_model(model_dir)
    source, out, target = (
        Path(path).expanduser().resolve() if path else None
        for path in (model_dir, out, recalibrate)
    )
    if source and target:
        _check_target(source, target, out)
    found = validate(model, table, notes, columns=columns, accept=accept, for_report=bool(out))
    for message in found.messages:
        tell(message)
    updates = _updates(found, tell) if target else {}
    if out:
        tell(f"The report is {write_report(found, updates, out)}")
    if target:
        with _as_recalibrate():
            folder.write(
                target, model.estimator, updated_card(model.card, updates), model.conflicts
            )
        tell(f"The updated model is {target}")
    measures = found.measures()
    if _has_small_counts(measures):
        tell(
            f"These measures give counts under {MIN_PATIENTS}, or let them be worked out. To pass "
            "results on, use the report that --out writes."
        )
    return measures


def _check_target(source: Path, target: Path, out: Path | None) -> None:
    if target.exists() and target.samefile(source):
        raise InputError(f"{target} is the model being read. Give --recalibrate another folder.")
    if out and out.is_relative_to(target):
        raise InputError("Give --out a folder outside that of --recalibrate.")
    with _as_recalibrate():
        folder.check_target(target)


def _updates(found: Validation, tell: Callable[[str], None]) -> dict[str, Update]:
    updates = {}
    for name, rows in found.outcomes.items():
        if not (update := fit_update(rows)):
            tell(f"For {name!r}: {LEFT_AS_IT_WAS}.")
            continue
        updates[name] = update
        *gap, verdict = update.gain()
        change = with_interval(gap[0], gap[1], gap[2], "+z.5f")
        tell(
            f"For {name!r}: recalibrated by {update.line.updates[0]}. On rows that the update "
            f"did not see, the Brier score changes by {change}: {verdict}."
        )
    if not updates:
        raise InputError(
            "No outcome has events enough to recalibrate, so nothing was saved. Add rows, or "
            "leave out --recalibrate."
        )
    return updates


@contextmanager
def _as_recalibrate() -> Iterator[None]:
    """The refusals of a model's folder name the option of `fit`."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace("--out", "--recalibrate")) from None


def _has_small_counts(measures: pd.DataFrame) -> bool:
    sides = measures[["events"]].assign(others=measures["patients"] - measures["events"])
    without_score = sides.groupby(measures["outcome"]).transform("first") - sides
    return pd.concat([sides, without_score]).stack().between(1, MIN_PATIENTS - 1).any()
