"""Gradient-boosted trees: the registry paper's bootstrap ensemble of XGBoost models."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import xgboost
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import expit, logit
from sklearn.base import clone

from lib.base.arrays import Array
from lib.base.estimator import Risks
from lib.registry.coarse import place_knots
from lib.registry.imputation import Imputer, filled_design
from lib.registry.model import normal_risks
from lib.registry.rebalancing import RebalancedModel, rebalance
from lib.registry.schema import Rows, Schema


def down_to_knots(column: Array, groups: Array) -> Array:
    """Each value as the knot below it. Trees split at values that they saw, and are saved."""
    knots = place_knots(column, 63, groups)[0]
    below = knots[(knots.searchsorted(column, "right") - 1).clip(0)]
    return np.where(np.isnan(column), column, below)


def boost(
    settings: dict[str, Any], rounds: int, train: xgboost.DMatrix, stop: xgboost.DMatrix
) -> xgboost.Booster:
    """Trees up to the round with the least log loss on `stop`; all of them if it is empty.

    `stop` is scored at every round, which is several times slower on a QuantileDMatrix.
    """
    settings = {"objective": "binary:logistic", "nthread": 1, "verbosity": 0, **settings}
    if not stop.num_row():
        return xgboost.train(settings, train, rounds)
    patience = round(2 / settings["eta"])
    booster = xgboost.train(
        settings,
        train,
        rounds,
        evals=[(stop, "stop")],
        early_stopping_rounds=patience,
        verbose_eval=False,
    )
    return booster[: booster.best_iteration + 1]


def send_gaps_with_the_majority(booster: xgboost.Booster, columns: Array) -> xgboost.Booster:
    """A copy in which a gap in a column under this mask takes each split's larger branch.

    Where training had no gap, XGBoost sends one with the high values: an absent "shock" is a yes.
    Branches are weighed on the rebalanced rows, so a common, strong risk factor can still win.
    """
    model = json.loads(booster.save_raw("json"))
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        size, left, right = np.array(tree["sum_hessian"]), "left_children", "right_children"
        chosen = columns[tree["split_indices"]] & (np.array(tree[left]) >= 0)
        goes_left = np.where(chosen, size[tree[left]] >= size[tree[right]], tree["default_left"])
        tree["default_left"] = goes_left.tolist()
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(model), "ascii"))


@dataclass(repr=False, eq=False)
class BootstrapXGBoost(RebalancedModel):
    """For each outcome, `members` XGBoost models on rebalanced bootstrap samples of patients.

    Each stops early on the patients that its sample left out, where the authors use the test fold.
    The interval is normal on the members' log-odds. Without an `imputer`, missing values go to
    XGBoost as they are, but take the larger branch in a variable that training seldom lacked.
    It uses `variables` (all, if None).
    """

    members: Annotated[int, Field(ge=2)] = 20
    depth: PositiveInt = 4
    min_child_weight: NonNegativeFloat = 3
    rounds: PositiveInt = 100
    learning_rate: PositiveFloat = 0.3
    variables: list[str] | None = None
    imputer: Imputer | None = None
    random_state: int = 0

    averages = False

    @property
    def learns_blanks(self) -> bool:  # type: ignore[override]
        return not self.imputer

    def _fit(self, X: Any, labels: Array, groups: Array) -> None:
        self.imputer_ = self.imputer and clone(self.imputer).fit(X, None)
        self.schema_ = Schema.learn(X if self.variables is None else X[self.variables], groups)
        design = filled_design(self.schema_, self.imputer_, self._inputs.read(X))
        design = np.column_stack([down_to_knots(column, groups) for column in design.T])
        bins = xgboost.QuantileDMatrix(design, max_bin=64, nthread=1)
        rng = np.random.default_rng(self.random_state)
        self.boosters_ = [
            [self._fit_member(design, bins, label, groups, rng) for _ in range(self.members)]
            for label in labels.T
        ]
        if not self.imputer:
            full = ~np.isin(self.schema_.names, self.schema_.telling_blanks)[self.schema_.owners()]
            for members in self.boosters_:
                members[:] = [send_gaps_with_the_majority(each, full) for each in members]

    def _fit_member(
        self,
        design: Array,
        bins: xgboost.DMatrix,
        label: Array,
        groups: Array,
        rng: np.random.Generator,
    ) -> xgboost.Booster:
        patients = groups.max() + 1
        while True:  # a rare outcome can be missed altogether
            times = np.bincount(rng.integers(patients, size=patients), minlength=patients)[groups]
            if {0, 1} <= set(np.unique(label[times > 0])):
                break

        rows, counts = rebalance(label, np.repeat(np.arange(len(label)), times), rng)
        train = xgboost.QuantileDMatrix(
            design[rows], label[rows], weight=counts, ref=bins, max_bin=64, nthread=1
        )
        rows, counts = rebalance(label, np.flatnonzero(times == 0), rng)
        stop = xgboost.DMatrix(design[rows], label[rows], weight=counts, nthread=1)
        settings = {
            "max_depth": self.depth,
            "min_child_weight": self.min_child_weight,
            "eta": self.learning_rate,
            "max_bin": 64,
            "base_score": 0.5,
        }
        return boost(settings, self.rounds, train, stop)

    def _risks(self, rows: Rows) -> Risks:
        design = np.ascontiguousarray(filled_design(self.schema_, self.imputer_, rows))
        summaries = []
        for members in self.boosters_:
            margins = np.stack([m.inplace_predict(design, predict_type="margin") for m in members])
            summaries.append([margins.mean(0), margins.std(0, ddof=1), expit(margins).var(0)])
        log_odds, sd, variance = np.stack(summaries, axis=-1)
        return normal_risks(log_odds + logit(self.prevalence_), sd, 1 / variance.clip(1e-30))

    def _state(self) -> dict[str, Any]:
        boosters = [
            [np.frombuffer(member.save_raw("ubj"), dtype=np.uint8) for member in members]
            for members in self.boosters_
        ]
        return {"imputer": self.imputer_, "boosters": boosters}

    def _restore(self, state: dict[str, Any]) -> None:
        self.imputer_ = state["imputer"]
        self.boosters_ = [
            [xgboost.Booster(model_file=bytearray(raw)) for raw in members]
            for members in state["boosters"]
        ]
