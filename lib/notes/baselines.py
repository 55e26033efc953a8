"""Logistic regressions that a note model has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from lib.base.arrays import Array
from lib.base.estimator import Risks, number_groups
from lib.base.logistic import cross_entropy
from lib.base.splits import assign_folds, hold_out
from lib.notes.common import VALIDATION_SHARE, as_texts, only_outcome
from lib.notes.context import KEYWORDS, WINDOW, make_context, values_in_context
from lib.notes.familiarity import NoteRiskModel
from lib.notes.sparse_regression import fit_sparse
from lib.notes.tokens import MAX_TOKENS, common_words, tokenise

# Keeps the logarithm of a zero, or of a stray long number, finite.
PLAUSIBLE = (0.01, 10_000)
# The default pattern would drop the flag in "1.2 (H)", and the number with it.
_WORDS_AND_PAIRS = TfidfVectorizer(
    ngram_range=(1, 2), token_pattern=r"\d+\.\d+|\w+"
).build_analyzer()


class _Regression(NoteRiskModel):
    """A logistic regression on features of the text. `learned_` holds all that was fitted."""

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        target = only_outcome(labels)
        known = np.flatnonzero(~np.isnan(target))
        texts = as_texts(X)
        self.learned_: dict[str, Any] = {}
        self._learn([texts[row] for row in known], target[known], groups[known])

    def _predict(self, X: Any) -> Risks:
        features = self._features(as_texts(X))
        log_odds = features @ self.learned_["weights"] + self.learned_["intercept"]
        return Risks.without_interval(expit(log_odds)[:, None])

    def _state(self) -> dict[str, Any]:
        return self.learned_

    def _restore(self, state: dict[str, Any]) -> None:
        self.learned_ = state

    def _learn(self, texts: list[str], target: Array, groups: Array) -> None:
        raise NotImplementedError

    def _features(self, texts: list[str]) -> Any:
        raise NotImplementedError


@dataclass(repr=False, eq=False)
class LabRegression(_Regression):
    """On each analyte's mean log value, with the median filled in and a flag where it is missing.

    `context` is "window" for the paper's rule or "reader" for the lab reader, as in `NoteModel`.
    The features are standardised, and `C` is scikit-learn's inverse penalty. An analyte that fewer
    than `min_patients` report is left out, since its median could be one patient's value.
    """

    context: str = "window"
    keywords: Sequence[str] = KEYWORDS
    window: Sequence[int] = WINDOW
    analytes: dict[str, Any] | None = None
    max_tokens: int = MAX_TOKENS
    min_patients: int = 1
    C: float = 1.0
    random_state: int | None = 0

    def _logs(self, texts: list[str]) -> pd.DataFrame:
        context = make_context(self.context, self.keywords, self.window, self.analytes)
        found = values_in_context(texts, context, self.max_tokens)
        found["log"] = np.log(found["value"].clip(*PLAUSIBLE))
        logs = found.groupby(["note", "analyte"])["log"].mean().unstack()
        return logs.reindex(index=range(len(texts)), columns=context.names).astype(float)

    def _learn(self, texts: list[str], target: Array, groups: Array) -> None:
        logs = self._logs(texts)
        reported = logs.notna().groupby(groups).any().sum() >= self.min_patients
        medians = logs.loc[:, reported].median()
        self.learned_.update(analytes=list(medians.index), medians=medians.to_numpy())
        self.learned_.update(_regress(self._filled(logs), target, self.C, standardise=True))

    def _features(self, texts: list[str]) -> Array:
        return self._filled(self._logs(texts))

    def _filled(self, table: pd.DataFrame) -> Array:
        logs = table[self.learned_["analytes"]].to_numpy()
        return np.hstack([np.where(np.isnan(logs), self.learned_["medians"], logs), np.isnan(logs)])


class _TfidfRegression(_Regression):
    """On scikit-learn's TF-IDF weights of the `_terms` that enough patients share."""

    def _terms(self, text: str) -> Sequence[str]:
        raise NotImplementedError

    def _learn_terms(self, notes: list[Sequence[str]], groups: Array, min_count: int) -> csr_array:
        """From each training note's terms. Returns their features."""
        vocabulary = common_words(notes, groups, min_count, self.min_patients)
        self.learned_.update(vocabulary=vocabulary, idf=np.zeros(0))
        if not vocabulary:
            return csr_array((len(notes), 0))
        vectoriser = TfidfVectorizer(analyzer=list, vocabulary=vocabulary, sublinear_tf=True)
        features = vectoriser.fit_transform(notes)
        self.learned_["idf"] = vectoriser.idf_
        return csr_array(features)

    def _features(self, texts: list[str]) -> csr_array:
        vocabulary = self.learned_["vocabulary"]
        if not (vocabulary and texts):
            return csr_array((len(texts), len(vocabulary)))
        vectoriser = TfidfVectorizer(analyzer=self._terms, vocabulary=vocabulary, sublinear_tf=True)
        vectoriser.idf_ = self.learned_["idf"]
        return csr_array(vectoriser.transform(texts))


@dataclass(repr=False, eq=False)
class TfidfRegression(_TfidfRegression):
    """On the paper's tokens, with the `C` of lowest loss on the inner validation rows."""

    max_tokens: int = MAX_TOKENS
    min_count: int = 4
    min_patients: int = 1
    Cs: Sequence[float] = (0.3, 1, 3, 10, 30)
    random_state: int | None = 0

    def _terms(self, text: str) -> Sequence[str]:
        return tokenise(text, self.max_tokens).words

    def _learn(self, texts: list[str], target: Array, groups: Array) -> None:
        features = self._learn_terms(list(map(self._terms, texts)), groups, self.min_count)
        held = hold_out(target, number_groups(groups), VALIDATION_SHARE)

        def validation_loss(C: float) -> float:
            fit = _regress(features[~held], target[~held], C)
            return cross_entropy(features[held] @ fit["weights"] + fit["intercept"], target[held])

        C = min(self.Cs, key=validation_loss)
        self.learned_.update(_regress(features, target, C), C=C)


@dataclass(repr=False, eq=False)
class TunedTfidfRegression(_TfidfRegression):
    """On the words, numbers and pairs of the whole note: the usual strong baseline for text.

    The penalty, and whether to keep terms that occur once, are chosen on `folds` inner folds.
    """

    min_patients: PositiveInt = 1
    folds: Annotated[int, Field(ge=2)] = 5
    random_state: int = 0

    max_tokens = None

    def _terms(self, text: str) -> Sequence[str]:
        return _WORDS_AND_PAIRS(text)

    def _learn(self, texts: list[str], target: Array, groups: Array) -> None:
        fold = assign_folds(target, number_groups(groups), self.folds, self.random_state)
        notes, tried = list(map(self._terms, texts)), []
        for min_count in (1, 2) if self.min_patients == 1 else (1,):
            fit = fit_sparse(self._learn_terms(notes, groups, min_count), target, fold)
            learned = self.learned_ | {"weights": fit.weights, "intercept": fit.intercept}
            tried.append((cross_entropy(fit.held_out, target), min_count, learned))
        self.learned_ = min(tried)[-1]


def _regress(features: Any, target: Array, C: float, standardise: bool = False) -> dict[str, Any]:
    """The weights and intercept, on the features' own scale."""
    if not features.shape[1] or np.ptp(target) == 0:
        return {"weights": np.zeros(features.shape[1]), "intercept": float(logit(target.mean()))}
    scaler = StandardScaler(with_mean=standardise, with_std=standardise).fit(features)
    fit = LogisticRegression(alpha=1 / C, max_iter=1000).fit(scaler.transform(features), target)
    weights, intercept = fit.coef_[0], fit.intercept_[0]
    if standardise:
        weights = weights / scaler.scale_
        intercept -= weights @ scaler.mean_
    return {"weights": weights, "intercept": float(intercept)}
