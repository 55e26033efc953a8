"""The registry blend against tuned ridge, XGBoost, CatBoost and TabM on three public cohorts.

    pip install catboost tabm
    python benchmarks/registry_peers.py PUBLIC_DATA RESULTS [MODEL...]

`cardiac` (variables known before surgery) and `mi_complications` get three-fold cross-validation,
twice. PhysioNet gets repeated draws from set a, each scored on all of set b. The peers fit one
outcome at a time, and ours all of a cohort's at once. Every setting is chosen on the training rows.
Each fit's scores are kept in the folder RESULTS: delete a model's files there to run it again.
The model `blend-without-privacy` shows what keeping small counts out of a saved model costs.
"""

import copy
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from threadpoolctl import threadpool_limits

CARDIAC = {
    "In hospital mortality": "death",
    "New_dialisys": "dialysis",
    "Delirium": "delirium",
    "Any postoperative complications": "any complication",
}
INFARCTION = {
    "LET_IS": "death",
    "FIBR_PREDS": "atrial fibrillation",
    "FIBR_JELUD": "ventricular fibrillation",
    "ZSN": "heart failure",
}
DRAWS = {250: 8, 1000: 4, 4000: 2}  # at 4,000, which is all of set a, only the seed changes


def splits(folder):
    """The cohort's name, and the variables and outcomes of the training and the test rows."""
    cardiac = pd.read_excel(folder / "cardiac/data.xlsx", engine="openpyxl")
    infarction = pd.read_csv(folder / "mi_complications/mi_complications.csv", na_values="?")
    on_admission = infarction.iloc[:, 1:-12].filter(regex=r"^(?!(R_AB|NA_R|NOT_NA)_\d_n)")
    cohorts = {
        "cardiac": (
            cardiac.iloc[:, 1:22].astype(dict.fromkeys(cardiac.columns[4:6], "category")),
            cardiac[list(CARDIAC)].rename(columns=CARDIAC),
        ),
        "infarction": (
            on_admission,
            infarction[list(INFARCTION)].clip(upper=1).rename(columns=INFARCTION),
        ),
    }
    for name, (X, y) in cohorts.items():
        folds = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
        for train, test in folds.split(X, y["death"]):
            yield name, X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test]

    def physionet(part):
        table = pd.read_csv(folder / f"physionet2012/PhysionetChallenge2012-set-{part}.csv.gz")
        y = table.pop("In-hospital_death").to_frame("death")
        return table.drop(columns=["recordid", "Survival", "Length_of_stay", "SAPS-I", "SOFA"]), y

    (X, y), test = physionet("a"), physionet("b")
    for size, draws in DRAWS.items():
        for draw in range(draws):
            rows = np.random.default_rng([size, draw]).permutation(len(X))[:size]
            yield f"PhysioNet {size:,}", X.iloc[rows], y.iloc[rows], *test


def ridge(X, y, new, seed):
    search = LogisticRegressionCV(
        Cs=np.logspace(-4, 1, 11),
        l1_ratios=[0],
        scoring="neg_log_loss",
        max_iter=500,
        use_legacy_attributes=False,
    )
    model = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), search)
    return model.fit(X, y).predict_proba(new)[:, 1]


def xgboost(X, y, new, seed):
    """The depth and the number of rounds are chosen by four-fold cross-validation."""
    import xgboost as xgb

    rows, tried = xgb.DMatrix(X, y, nthread=1), []
    for depth in (2, 4):
        settings = {"objective": "binary:logistic", "max_depth": depth, "eta": 0.05, "seed": seed}
        settings |= {"subsample": 0.7, "colsample_bytree": 0.4, "max_bin": 64, "nthread": 1}
        curve = xgb.cv(settings, rows, 600, nfold=4, stratified=True, early_stopping_rounds=25)
        tried.append((curve["test-logloss-mean"].iloc[-1], len(curve), settings))
    _, rounds, settings = min(tried, key=lambda each: each[0])
    return xgb.train(settings, rows, rounds).inplace_predict(new)


def catboost(X, y, new, seed):
    """Its defaults, which set the learning rate from the number of rows, on 64 bins."""
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(
        border_count=64, thread_count=1, random_seed=seed, verbose=0, allow_writing_files=False
    )
    return model.fit(X, y).predict_proba(new)[:, 1]


def tabm(X, y, new, seed):
    """Sixteen members of two layers of 128, stopped early on a fifth of the rows."""
    import torch
    from tabm import TabM

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    prepare = make_pipeline(
        QuantileTransformer(n_quantiles=100, output_distribution="normal"),
        SimpleImputer(add_indicator=True),
        StandardScaler(),
    ).fit(X)
    X, new = (torch.tensor(prepare.transform(part), dtype=torch.float32) for part in (X, new))
    train, stop = train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed)
    model = TabM.make(n_num_features=X.shape[1], d_out=1, k=16, n_blocks=2, d_block=128)
    optimiser = torch.optim.AdamW(model.parameters(), 2e-3, weight_decay=3e-4)
    labels = torch.tensor(y, dtype=torch.float32)[:, None].expand(-1, 16)

    @torch.no_grad()
    def risks(rows):
        return model.eval()(rows)[..., 0].sigmoid().mean(1).double().numpy()

    losses = []
    while not losses or len(losses) - np.argmin(losses) <= 12:
        for batch in torch.tensor(train)[torch.randperm(len(train))].split(128):
            optimiser.zero_grad()
            log_odds = model.train()(X[batch])[..., 0]
            torch.nn.functional.binary_cross_entropy_with_logits(log_odds, labels[batch]).backward()
            optimiser.step()
        losses.append(log_loss(y[stop], risks(X[stop])))
        if losses[-1] == min(losses):
            best = copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    return risks(new)


PEERS = {"ridge": ridge, "xgboost": xgboost, "catboost": catboost, "tabm": tabm}


def risks_of(name, X, y, new, seed):
    """(rows, outcomes)"""
    if name in PEERS:
        X, new = (pd.get_dummies(part).to_numpy(float) for part in (X, new))
        X, new = (part[:, ~np.isnan(X).all(axis=0)] for part in (X, new))
        return np.column_stack([PEERS[name](X, y[k].to_numpy(), new, seed) for k in y])
    from lib.registry.blend import RegistryBlend

    least = {"registry-blend": 11, "blend-without-privacy": 1}[name]
    return RegistryBlend(min_patients=least, random_state=seed).fit(X, y).predict_proba(new)


def scores_of(name, folder, results):
    for seed, (cohort, X, y, new, truth) in enumerate(splits(folder)):
        path = results / f"{name}-{seed}.csv"
        if not path.exists():
            start = time.process_time()
            risks = risks_of(name, X, y, new, seed)
            scores = {
                "task": [f"{cohort}, {outcome}" for outcome in y],
                "model": name,
                "AUC": list(map(roc_auc_score, truth.to_numpy().T, risks.T, strict=True)),
                "log loss": list(map(log_loss, truth.to_numpy().T, risks.T, strict=True)),
                "CPU seconds": (time.process_time() - start) / y.shape[1],
            }
            pd.DataFrame(scores).to_csv(path, index=False)
        yield pd.read_csv(path)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The cohort is small")
    folder, results = map(Path, sys.argv[1:3])
    results.mkdir(parents=True, exist_ok=True)
    with threadpool_limits(1):
        names = sys.argv[3:] or [*PEERS, "registry-blend"]
        scores = pd.concat(each for name in names for each in scores_of(name, folder, results))
    for measure in ("AUC", "log loss", "CPU seconds"):
        table = scores.pivot_table(measure, "task", "model", sort=False)
        table.loc["mean"] = table.mean()
        print(f"\n{measure}\n{table.round(4).to_string()}")
