"""Compare note models by three-fold AUC: python benchmarks/note_models.py FOLDER [TABLE ...]

FOLDER holds pathology/ and mtsamples/, as examples/ describes them. The tables are:

  auc       the note blend against the tuned TF-IDF regression, also under the privacy rule
  network   whether the improved AttnToNum would add anything to the blend
  combined  the combined model against its two parts
  coverage  how often the blend's 95% intervals hold the true risk of invented notes

Each AUC is the mean over the same three stratified folds. Every model is tuned inside `fit`.
"""

import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from lib.combined import CombinedModel
from lib.notes.baselines import TunedTfidfRegression
from lib.notes.blend import NoteBlend
from lib.paths import SOURCES
from lib.privacy import MIN_PATIENTS

TABLES = ("auc", "network", "combined", "coverage")
NETWORK_SHARE = 0.3
COHORTS = 6  # of each truth and size
Task = tuple[pd.DataFrame, pd.Series]
Scores = dict[str, float]


def tasks(folder: Path) -> dict[str, Task]:
    reports = pd.read_csv(folder / "pathology/reports.csv.gz")
    linked, followed = reports[["text", "age", "sex", "cancer"]], reports["death_2y"].notna()
    samples = pd.read_csv(folder / "mtsamples/notes.csv.gz")
    mock = pd.read_csv(SOURCES / "data_mock/notes.csv.gz")
    found = {
        "pathology, stage": (linked, reports["t3_or_t4"]),
        "pathology, death": (linked[followed], reports["death_2y"][followed]),
        "MTSamples": (samples[["text"]], samples["cardiopulmonary"]),
        "mock notes": (mock["note"].to_frame("text"), mock["morbidity_or_death"]),
    }
    for name in ("MTSamples", "pathology, stage"):
        notes, labels = found[name]
        for words in (2, 5, 20):
            start = notes["text"].str.split().str[:words].str.join(" ")
            found[f"{name}, first {words} words"] = (start.to_frame(), labels)
    return found


def against_tfidf(train: Task, test: Task) -> Scores:
    scores = {}
    for suffix, patients in [("", 1), (", private", MIN_PATIENTS)]:
        baseline = TunedTfidfRegression(min_patients=patients).fit(*train)
        started = time.process_time()
        blend = NoteBlend(min_patients=patients).fit(*train)
        scores |= {
            f"fit s{suffix}": time.process_time() - started,
            f"TF-IDF{suffix}": roc_auc_score(test[1], baseline.log_odds(test[0])),
            f"blend{suffix}": roc_auc_score(test[1], blend.log_odds(test[0])),
            f"withheld{suffix}": np.mean([bool(why) for why in blend.unfamiliar(test[0])]),
        }
    return scores


def with_network(train: Task, test: Task) -> Scores:
    from lib.notes.model import NoteModel
    from lib.notes.recipes import IMPROVED

    blend = NoteBlend().fit(*train).log_odds(test[0])
    network = NoteModel(**IMPROVED, recalibrate=True).fit(*train).log_odds(test[0])
    both = NETWORK_SHARE * network + (1 - NETWORK_SHARE) * blend
    scores = {"network": network, "blend": blend, "both": both}
    return {name: roc_auc_score(test[1], score) for name, score in scores.items()}


def against_parts(train: Task, test: Task) -> Scores:
    from lib.registry.blend import RegistryBlend

    model, rows = CombinedModel(NoteBlend(), RegistryBlend()).fit(*train), test[0]
    given = {"note": rows[["text"]], "variables": rows.drop(columns="text"), "combined": rows}
    return {name: roc_auc_score(test[1], model.log_odds(X)) for name, X in given.items()}


def cross_validate(score: Callable[[Task, Task], Scores], task: Task) -> pd.Series:
    X, y = task
    folds = StratifiedKFold(3, shuffle=True, random_state=0).split(X, y)
    scores = [score((X.iloc[a], y.iloc[a]), (X.iloc[b], y.iloc[b])) for a, b in folds]
    return pd.DataFrame(scores).mean()


def invent(truth: str, rows: int, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """Notes and their true risks, which follow every word a little, a few findings, or both."""
    parts = product("bdfklmprst", "aeiou", "gnvxz", ["ol", "am", "it", "us"])
    words = rng.permutation(["".join(each) for each in parts])
    length, effect = (2, 1.0) if truth == "two words" else (40, 0.2 * (truth != "findings"))
    frequency = 1 / (np.arange(len(words)) + 10)
    chosen = rng.choice(len(words), (rows, length), p=frequency / frequency.sum())
    effects = rng.normal(0, effect, len(words))
    log_odds = np.array([effects[np.unique(note)].sum() for note in chosen])
    texts = [" ".join(words[note]) for note in chosen]
    if "findings" in truth:
        z, shock = rng.normal(size=rows), rng.random(rows) < 0.2
        log_odds += z + 1.5 * shock
        for i in range(rows):
            texts[i] += f". Lactate {2 * np.exp(z[i] / 2):.1f}." + " Shock." * int(shock[i])
    return texts, expit(log_odds - log_odds.mean() - 1.5)


def coverage(truth: str, rows: int, seed: int) -> float:
    rng = np.random.default_rng([rows, seed])
    texts, risks = invent(truth, rows + 500, rng)
    model = NoteBlend().fit(texts[:rows], rng.random(rows) < risks[:rows])
    _, lower, upper, _ = np.array(model.predict_risk(texts[rows:]))[..., 0]
    return float(np.mean((lower < risks[rows:]) & (risks[rows:] < upper)))


def table(name: str, folder: Path) -> pd.DataFrame:
    if name == "coverage":
        truths = ["findings", "words", "words and findings", "two words"]
        cohorts = pd.DataFrame(product(truths, (150, 1000), range(COHORTS)))
        cohorts["covered"] = [coverage(*cohort) for cohort in cohorts.to_numpy()]
        return cohorts.pivot_table("covered", 0, 1).rename_axis(index=None, columns="notes")
    # The scoring function, and how many of the tasks it covers.
    score, how_many = {
        "auc": (against_tfidf, None),
        "network": (with_network, 4),
        "combined": (against_parts, 2),
    }[name]
    chosen = list(tasks(folder).items())[:how_many]
    return pd.DataFrame({title: cross_validate(score, task) for title, task in chosen}).T


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(TABLES):
        sys.exit(__doc__)
    for name in sys.argv[2:] or TABLES:
        print(table(name, Path(sys.argv[1])).round(4).to_string(), end="\n\n", flush=True)
