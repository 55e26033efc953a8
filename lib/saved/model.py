"""A saved model, and its risks for a table of new patients."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.sources import Sources, sources_of
from lib.data.read import Rows
from lib.data.table import column_key
from lib.errors import InputError
from lib.saved import folder
from lib.saved.card import MOCK_WARNING, Card
from lib.saved.empty_columns import check_empty_columns
from lib.saved.explain import explain_rows
from lib.saved.findings import some_ids
from lib.saved.parts import Parts, parts_of
from lib.saved.rows import NewRows, read_rows

NEEDS_MORE = "this model cannot allow for the variables that are missing"
WHAT_TO_USE = "Give them all, or refit with the default model or spline-lr, which take any subset."


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)


@dataclass(frozen=True)
class SavedModel:
    """The fitted scikit-learn `estimator`, and the `card` that describes it."""

    estimator: Any
    card: Card

    @property
    def parts(self) -> Parts:
        return parts_of(self.estimator, bool(self.card.notes))

    def predict(
        self,
        table: Rows,
        notes: Rows | None = None,
        *,
        explain: bool = False,
        accept: Collection[str] = (),
        tell: Callable[[str], None] = _warn,
    ) -> pd.DataFrame:
        """What `riskbook predict` prints: a row for each of the table's rows and each outcome.

        A row that the model cannot honestly score has no risk. `tell` is given each message.
        """
        rows = self.read(table, notes, accept=accept)
        for message in [MOCK_WARNING] * self.card.mock + rows.found.messages:
            tell(message)
        return self.score(rows, explain)

    def read(
        self, table: Rows, notes: Rows | None = None, *, accept: Collection[str] = ()
    ) -> NewRows:
        """The patients, with the messages about them and the reasons that any get no risk."""
        accepted = set(map(column_key, accept))
        rows = read_rows(self.card, table, notes, accepted)
        path, no_risk, sources = rows.table.path, rows.found.no_risk, self.sources(rows.data)
        no_risk["there is nothing to predict from"] = rows.scored & ~(
            sources.has_variables | sources.has_note
        )
        cannot = rows.scored & ~self.can_score(rows.data)
        if cannot.any() and not (rows.scored & ~cannot).any():
            raise InputError(f"{path}: no row gets a risk, as {NEEDS_MORE}. {WHAT_TO_USE}")
        no_risk[NEEDS_MORE] = cannot
        if self.parts.registry:
            variables = sources.variables[rows.scored & sources.has_variables]
            model = self.parts.registry
            rows.found.messages.extend(
                check_empty_columns(self.card, model, variables, accepted, path)
            )
        remarks = {d: mask & rows.scored for d, mask in self.doubtful_notes(rows.data).items()}
        remarks |= {
            f"As {reason}, the risk is left blank": mask for reason, mask in no_risk.items()
        }
        for remark, mask in remarks.items():
            if mask.any():
                advice = f" {WHAT_TO_USE}" if mask is cannot else ""
                rows.found.messages.append(f"{path}: {remark}: {some_ids(rows.ids[mask])}.{advice}")
        return rows

    def score(self, rows: NewRows, explain: bool = False) -> pd.DataFrame:
        outcomes, scored = pd.Series(self.estimator.outcomes_), rows.scored
        data = rows.data if scored.all() else rows.data[scored].reset_index(drop=True)
        shown = np.column_stack([scored & ~rows.outside.get(name, np.False_) for name in outcomes])
        columns: dict[str, Array] = {}
        risks = self.estimator.predict_risk(data) if len(data) else None
        for name in ("risk", "lower", "upper"):
            columns[name] = np.full(shown.shape, np.nan)
            columns[name][shown] = getattr(risks, name)[shown[scored]] if risks else np.nan
        for name, texts in (
            explain_rows(self.estimator, self.parts, data).items() if explain else ()
        ):
            columns[name] = np.full(shown.shape, "", dtype=object)
            columns[name][shown] = np.array(texts, dtype=object)[shown[scored].ravel()]
        places, kinds = np.divmod(np.arange(shown.size), len(outcomes))
        keys = {"id": rows.ids.array.take(places), "outcome": outcomes.array.take(kinds)}
        return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})

    def sources(self, data: pd.DataFrame) -> Sources:
        return sources_of(data, with_notes=bool(self.card.notes))

    def can_score(self, data: pd.DataFrame) -> Array:
        """False where the model of the variables would give a part-filled row a biased risk."""
        sources, able = self.sources(data), np.ones(len(data), bool)
        if self.parts.registry and hasattr(self.parts.registry, "can_score"):
            able = self.parts.registry.can_score(sources.variables) | ~sources.has_variables
        return able

    def doubtful_notes(self, data: pd.DataFrame) -> dict[str, Array]:
        """Masks of the notes whose risk rests on less than it seems to, by what is wrong."""
        if not (self.card.notes and "text" in data):
            return {}
        from lib.notes.tokens import tokenise

        model, texts = self.parts.notes, data["text"].tolist()
        limit = model.max_tokens
        # The first test spares most notes a second tokenising.
        cut = [len(text) > 2 * limit and tokenise(text, limit).cut for text in texts]
        found = {f"Notes longer than {limit:,} tokens, whose end is not read": np.array(cut)}
        if known := set(filter(str.isalpha, model.state().get("vocabulary", []))):
            strange = [
                known.isdisjoint(text[:200].lower().split())
                and known.isdisjoint(tokenise(text, limit).words)
                for text in texts
            ]
            found["Notes with no word that the model knows"] = self.sources(data).has_note & strange
        return found


def load_model(path: Path | str) -> SavedModel:
    """Read a folder that `riskbook fit` wrote. This runs no code from it."""
    return SavedModel(*folder.read(Path(path).expanduser()))
