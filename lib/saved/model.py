"""A saved model, and its risks for a table of new patients."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.base.sources import Sources, sources_of
from lib.data.read import Rows, path_of
from lib.saved import folder
from lib.saved.card import MOCK_WARNING, Card
from lib.saved.rows import read_rows, some_ids


class Parts(NamedTuple):
    """The models of the variables and of the note. None where there is none."""

    registry: Any
    notes: Any


def parts_of(estimator: Any, has_notes: bool) -> Parts:
    if hasattr(estimator, "registry_"):
        return Parts(estimator.registry_, estimator.notes_)
    return Parts(None, estimator) if has_notes else Parts(estimator, None)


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

        A row with no variable and no note has no risk. `tell` is given each message.
        """
        ids, data, messages = read_rows(self.card, table, notes, accept)
        path, sources = path_of(table), self.sources(data)
        remarks = self.doubtful_notes(data)
        empty = ~(sources.has_variables | sources.has_note)
        remarks["Rows with nothing to predict from, whose risk is left blank"] = empty
        messages += [f"{path}: {m}: {some_ids(ids[r])}." for m, r in remarks.items() if r.any()]
        for message in [MOCK_WARNING] * self.card.mock + messages:
            tell(message)
        explanations = {}
        if explain:
            from lib.saved.explain import explain_rows

            explanations = explain_rows(self, data)
        risks = self.estimator.predict_risk(data)
        outcomes = pd.Series(self.estimator.outcomes_).array
        rows, kinds = np.divmod(np.arange(risks.risk.size), len(outcomes))
        numbers = {
            name: np.where(empty[:, None], np.nan, getattr(risks, name)).astype(float).ravel()
            for name in ("risk", "lower", "upper")
        }
        return pd.DataFrame(
            {"id": ids.array.take(rows), "outcome": outcomes.take(kinds)} | numbers | explanations
        )

    def sources(self, data: pd.DataFrame) -> Sources:
        return sources_of(data, with_notes=bool(self.card.notes))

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
