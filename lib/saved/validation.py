"""A saved model's risks beside what happened, for a table of patients that it has not seen."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lib.data.read import Rows
from lib.data.study import Score
from lib.data.suspects.rows import copied_rows
from lib.errors import InputError
from lib.privacy import show_share
from lib.saved.card import MOCK_WARNING, Card
from lib.saved.model import SavedModel
from lib.saved.observed import other_columns, read_groupings, read_labels, read_patients, read_score
from lib.stats.calibration import logistic_calibration, observed_over_expected
from lib.stats.comparisons import paired_auc_test, paired_test
from lib.stats.metrics import auc_interval, brier, brier_interval, mean_influence
from lib.stats.verdicts import MIN_EVENTS, events_in

COLUMNS = ["outcome", "model", "measure", "estimate", "lower", "upper", "patients", "events"]
Estimates = dict[str, list[float]]


@dataclass(frozen=True)
class Validation:
    """It holds patients' data. The rows that got a risk are numbered from 0 in every part.

    outcomes: for each, the rows where it is known, as `lib.stats` takes them, with their `score`.
    data: the predictors. groups: a column for each subgroup. dates: NaT where there is none.
    rows_read: the table's rows, with those that got no risk.
    blank_rates: roughly how often training lacked each variable, if the model knows.
    """

    card: Card
    outcomes: dict[str, pd.DataFrame]
    score: Score | None
    data: pd.DataFrame
    patients: pd.Series
    groups: pd.DataFrame
    dates: pd.Series
    rows_read: int
    blank_rates: dict[str, float]
    messages: list[str]

    def measures(self) -> pd.DataFrame:
        """What `riskbook validate` prints. A figure that the rows cannot give is NaN."""
        lines = []
        for outcome, rows in self.outcomes.items():
            parts = [("model", rows, _estimates(rows))]
            own, score = with_score(rows)
            if self.score and len(score):
                is_risk = self.score.scale != "points"
                parts.append(("score", score, _estimates(score, is_risk)))
                parts.append(("model minus score", score, _differences(own, score, is_risk)))
            for model, used, estimates in parts:
                counts = used["patient"].nunique(), int(used["label"].sum())
                lines += [
                    (outcome, model, name, *each, *counts) for name, each in estimates.items()
                ]
        return pd.DataFrame(lines, columns=COLUMNS)


def with_score(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have the score, twice: with the model's risk, and with the score as `risk`."""
    own = rows.dropna(subset="score")
    return own, own.assign(model="score", risk=own["score"])


def validate(
    model: SavedModel,
    table: Rows,
    notes: Rows | None = None,
    *,
    columns: Path | str | None = None,
    accept: Collection[str] = (),
    for_report: bool = True,
) -> Validation:
    """Score the table as `predict` does, and read its outcomes as the model's study did."""
    card = model.card
    new = model.read(table, notes, accept=accept, columns=columns, also=other_columns(card))
    messages, scored = [MOCK_WARNING] * card.mock + new.found.messages, new.scored
    if not scored.any():
        raise InputError("\n".join([*messages, f"{new.table.path}: no row gets a risk."]))
    # What a row without a risk holds is no reason to refuse the others.
    cells = new.table.take(scored)
    labels = read_labels(card, cells, messages)
    key = next((each.id for each in card.tables if each.id in cells), None)
    if card.registry and (copied := copied_rows(cells, key)):
        messages.append(f"{cells.path} {copied.problem}. Copies make the intervals too narrow.")
    patients = read_patients(card, cells, new.ids[scored], messages)
    score, scores = read_score(card, cells, messages)
    risks = model.score(new)["risk"].to_numpy().reshape(len(scored), -1)[scored]
    shared = {"cohort": "external", "split": 0, "model": "model", "row": np.arange(len(cells))}
    shared |= {"patient": patients, "score": scores}
    outcomes, remarks = {}, defaultdict(list)
    for name, risk in zip(card.outcomes, risks.T, strict=True):
        if name in labels:
            rows = pd.DataFrame(shared | {"label": labels[name], "risk": risk})
            known = rows.dropna(subset=["label", "risk"])
            for remark in _remarks(card, name, known, len(scored), rows["risk"].count()):
                remarks[remark].append(repr(name))
            outcomes[name] = known
    messages += [f"For {', '.join(names)}: {remark}" for remark, names in remarks.items()]
    outcomes = {name: rows for name, rows in outcomes.items() if len(rows)}
    if not outcomes:
        raise InputError("\n".join([*messages, f"{cells.path}: no row has a risk and an outcome."]))
    groups, dates = read_groupings(card, cells, messages if for_report else [])
    data = new.data.loc[scored, [name for name in card.variables if name in new.data]]
    return Validation(
        card,
        outcomes,
        score,
        data.reset_index(drop=True),
        pd.Series(patients),
        groups,
        dates,
        len(scored),
        _blank_rates(model),
        messages,
    )


def _blank_rates(model: SavedModel) -> dict[str, float]:
    schema = getattr(model.parts.registry, "schema_", None)
    return dict(zip(schema.names, schema.blank_rates or [], strict=False)) if schema else {}


def _estimates(rows: pd.DataFrame, is_risk: bool = True) -> Estimates:
    estimates = {"auc": auc_interval(rows)[["auc", "lower", "upper"]]}
    if is_risk:
        line = logistic_calibration(rows)
        estimates["brier"] = brier_interval(rows)
        estimates["observed_over_expected"] = observed_over_expected(rows)
        estimates["calibration_slope"] = line[["slope", "slope_lower", "slope_upper"]]
    return {name: each.tolist() for name, each in estimates.items()}


def _differences(own: pd.DataFrame, score: pd.DataFrame, is_risk: bool) -> Estimates:
    """Calibration is best at 1, so a difference in it would not say which is better."""
    tests = {"auc": paired_auc_test(own, score)}
    if is_risk:
        tests["brier"] = brier_difference(own, score)
    return {name: test[["gap", "lower", "upper"]].tolist() for name, test in tests.items()}


def brier_difference(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    influences = [
        mean_influence((rows["risk"] - rows["label"]) ** 2, rows["patient"])
        for rows in (first, second)
    ]
    return paired_test(brier(first) - brier(second), *influences)


def _remarks(card: Card, name: str, rows: pd.DataFrame, read: int, with_risk: int) -> list[str]:
    remarks = []
    if len(rows) < read:
        remarks.append(
            f"judged on {len(rows):,} of the {read:,} rows. Without a risk: {read - with_risk:,}. "
            f"With a risk and no outcome: {with_risk - len(rows):,}."
        )
    events = int(rows["label"].sum())
    if rows["label"].nunique() == 1:
        remarks.append(f"{'every' if events else 'no'} row has it. Check how it is coded.")
    elif len(rows) and events_in(rows) < MIN_EVENTS:
        remarks.append(
            f"fewer than {MIN_EVENTS} patients have it, or lack it, so its intervals are rough."
        )
    elif len(rows) and auc_interval(rows)["upper"] < 0.5:
        remarks.append("patients with lower risks have it more often. Check how it is coded.")
    if (f"{len(rows):,}", show_share(events, len(rows), True)) == (
        card.rows,
        card.outcomes[name].events,
    ):
        remarks.append(
            "the rows and events are as many as in training. If these are the same patients, the "
            "figures flatter the model."
        )
    return remarks
