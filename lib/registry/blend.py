"""The default model for a registry: a ridge, a spline regression and the network, blended."""

import warnings
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.errors import InputError
from lib.privacy import MIN_PATIENTS
from lib.registry import teacher
from lib.registry.frozen import FrozenNetwork
from lib.registry.model import RegistryModel
from lib.registry.schema import Rows
from lib.registry.spline_lr import RidgeLogistic, SplineLogistic, averaged_risks, mean_log_odds
lazy from lib.registry.distilled import DistilledUAN

MEMBERS = ("Ridge", "Splines", "Network")
_FEWEST_EVENTS = 20  # for trees to find anything that the regressions do not
_LEAST_WEIGHT = 0.1  # that makes the network worth training
_MOST_VARIABLES = 150  # that the network sees
_MISFIT = 2.0  # chosen on simulated cohorts, for intervals that hold 95% of true risks
_WEIGHT_SD = 0.2  # of each weight about its prior


class SmallCohortWarning(UserWarning):
    """An outcome has fewer events than there are variables."""


@dataclass(repr=False, eq=False)
class RegistryBlend(RegistryModel):
    """A weighted sum of three models' log-odds, for any subset of the variables.

    The weights are fitted, for each outcome, to log-odds from `folds` inner folds. The network is
    the distilled UAN. It is trained once, and its teacher stands in for it in those folds. With
    `network=None` it is trained only where it can help.

    `held_out_log_odds_` is the blend of the inner folds' log-odds, by training row and outcome.
    """

    network: bool | None = None
    folds: Annotated[int, Field(ge=2)] | None = None  # None: by the number of rows
    teacher_learning_rate: PositiveFloat | None = None  # likewise
    epochs: PositiveInt | None = None
    rows_per_epoch: PositiveInt = 50_000
    min_patients: PositiveInt = MIN_PATIENTS
    device: str = "cpu"
    random_state: int = 0

    def _fit(self, X: pd.DataFrame, labels: Array, groups: Array) -> None:
        y = pd.DataFrame(labels, columns=self.outcomes_)
        events = np.minimum((labels == 1).sum(axis=0), (labels == 0).sum(axis=0))
        fold_of = teacher.folds_of(labels, groups, self.folds, self.random_state)
        self.spline_ = SplineLogistic(min_patients=self.min_patients).fit(X, y, groups)
        self.ridge_ = RidgeLogistic(min_patients=self.min_patients).fit(X, y, groups)
        self.schema_, self.network_ = self.spline_.schema_, None
        self._warn_if_small(events)
        rows = self.schema_.read(X)
        held_out = [
            teacher.held_out_regression(model, rows, labels, fold_of)
            for model in (self.ridge_, self.spline_)
        ]
        self._fit_weights(held_out, labels, events)
        if self.network or (self.network is None and events.max() >= _FEWEST_EVENTS):
            design, rate = self.schema_.one_hot(rows.values), self.teacher_learning_rate
            trees, gains = teacher.held_out_trees(design, labels, fold_of, rate, self.random_state)
            self._fit_weights([*held_out, trees], labels, events)
            if self.network or self.shares_[2].max() >= _LEAST_WEIGHT:
                self.network_ = self._distil(X, labels, groups, trees, gains)
            else:
                self._fit_weights(held_out, labels, events)

    def _fit_weights(self, held_out: list[Array], labels: Array, events: Array) -> None:
        members, found = np.stack(held_out), []
        for k, label in enumerate(labels.T):
            # The more events there are, the more the network is likely to add.
            share = np.interp(events[k], [0, 400], [0.3, 0.6]) * (len(members) == 3)
            prior = np.array([(1 - share) / 2, (1 - share) / 2, share])[: len(members)]
            found.append(teacher.blend_weights(members[..., k].T, label, prior, _WEIGHT_SD))
        self.shares_, self.shifts_ = np.transpose(found)[:-1], np.transpose(found)[-1]
        self.held_out_log_odds_ = self._weighted(members) + self.shifts_

    def _distil(
        self, X: pd.DataFrame, labels: Array, groups: Array, taught: Array, gains: Array
    ) -> FrozenNetwork:
        """A network on the variables that the trees made most use of."""
        use = np.bincount(self.schema_.owners(), gains)
        chosen = np.sort(np.argsort(-use, kind="stable")[:_MOST_VARIABLES])
        # A small cohort has less to teach.
        epochs = min(max(8, len(chosen) // 3), 3 + len(labels) // 300)
        student = DistilledUAN(
            hidden=32,  # as good as more, and the decoder is run for every outcome
            epochs=self.epochs or epochs,
            rows_per_epoch=self.rows_per_epoch,
            device=self.device,
            random_state=self.random_state,
        )
        data = X[[self.variables_[j] for j in chosen]]
        tables = student.distil(data, labels, groups, taught, self.min_patients)
        return FrozenNetwork(chosen, **tables)

    def _warn_if_small(self, events: Array) -> None:
        variables = len(self.variables_)
        if few := [name for name, n in zip(self.outcomes_, events, strict=True) if n < variables]:
            warnings.warn(
                f"The cohort is small for its {variables:,} variables: fewer patients than that "
                f"are with, or without, {', '.join(map(repr, few))}. Expect risks near the "
                "average, with wide intervals. Add rows, or keep the variables known to matter.",
                SmallCohortWarning,
                stacklevel=5,
            )

    @property
    def weights_(self) -> pd.DataFrame:
        """By outcome, the weight on each member's log-odds. A network not trained has none."""
        table = pd.DataFrame(self.shares_.T, self.outcomes_, list(MEMBERS[: len(self.shares_)]))
        return table.reindex(columns=list(MEMBERS), fill_value=0.0)

    @property
    def has_attention(self) -> bool:
        return self.network_ is not None

    def attention(self, X: Any) -> Array:
        """The network's weights, (rows, outcomes, variables). Ask `has_attention` first."""
        if self.network_ is None:
            raise InputError("This blend has no network, so no attention. Fit with network=True.")
        return self.network_.attention(self._read(X))

    def _weighted(self, members: Array) -> Array:
        return (self.shares_[:, None] * members).sum(axis=0)

    def _moments(self, rows: Rows, intervals: bool) -> tuple[Array, Array, Array]:
        """As `SplineLogistic.posterior` gives them."""
        ridge, spline = (each.posterior(rows, intervals) for each in (self.ridge_, self.spline_))
        members = [ridge, spline]
        if self.network_:
            # The network gives the mean risk's log-odds, which lie nearer 0 than the mean log-odds.
            mean = self.network_.log_odds(rows) - (mean_log_odds(*spline[:2]) - spline[0])
            # It has no posterior. The more it is trusted, the more there is that splines miss.
            trust = self.shares_[2] / self.shares_.sum(axis=0)
            members.append(np.stack([mean, spline[1], spline[2] * (1 + _MISFIT * trust)]))
        means, unseen, unlearned = np.stack(members, axis=1)
        return (
            self._weighted(means) + self.shifts_,
            self._weighted(np.sqrt(unseen)) ** 2,
            self._weighted(unlearned) / self.shares_.sum(axis=0),
        )

    def _risk_log_odds(self, rows: Rows) -> Array:
        return mean_log_odds(*self._moments(rows, intervals=False)[:2])

    def _risks(self, rows: Rows) -> Risks:
        return averaged_risks(*self._moments(rows, intervals=True))

    def _state(self) -> dict[str, Any]:
        return {
            "ridge": self.ridge_,
            "spline": self.spline_,
            "network": self.network_ and asdict(self.network_),
            "shares": self.shares_,
            "shifts": self.shifts_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.ridge_, self.spline_ = state["ridge"], state["spline"]
        self.network_ = state["network"] and FrozenNetwork(**state["network"])
        self.shares_, self.shifts_ = state["shares"], state["shifts"]
