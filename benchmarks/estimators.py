"""Time models' `fit` and `predict_risk` from Python on one core, at two sizes.

    python benchmarks/estimators.py [MODEL...]

Settings are the standard profile's. The baseline, timed in the same run on the same rows, is a
scikit-learn logistic regression for each outcome. `growth` is what ten times the rows multiply
the time by.
"""

import sys
import tempfile
import time
from pathlib import Path

import torch
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from lib.catalogue import MODELS, make_model
from lib.experiments.fitting import PerOutcome
from lib.mock.write import write_mock
from lib.notes.context import forget_notes
from lib.workspace import Workspace

SIZES = {"registry": (10_000, 100_000), "notes": (1_000, 10_000)}
ONE_OF_EACH = [
    *("registry-blend", "uan-gvi", "uan-pn", "spline-lr", "bayes-lr-mice", "xgboost"),
    *("note-blend", "textcnn-attntonum", "textlstm-attntonum", "reader-lr", "tfidf-lr"),
]
TABLE = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
    remainder=make_pipeline(SimpleImputer(), StandardScaler()),
)
BASELINES = {"registry": TABLE, "notes": TfidfVectorizer()}


def rows_of(work, source, size):
    """Notes are drawn with replacement, and given a first line so that no two are the same."""
    cohort = getattr(work, source).development
    cohort = cohort.take([i % len(cohort) for i in range(size)])
    if source == "notes":
        cohort.data["text"] = [f"Consult {i}.\n{t}" for i, t in enumerate(cohort.data["text"])]
    return cohort


def seconds(model, cohort):
    times = []
    for step in (
        lambda: model.fit(cohort.data, cohort.outcomes, cohort.patients),
        lambda: model.predict_risk(cohort.data),
    ):
        forget_notes()
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return times


def main(work, names):
    for source, sizes in SIZES.items():
        cohorts = [rows_of(work, source, size) for size in sizes]
        plain = PerOutcome(make_pipeline(BASELINES[source], LogisticRegression(max_iter=500)))
        baseline = seconds(plain, cohorts[1])
        print(
            f"{sizes[1]:,} rows. The baseline: fit {baseline[0]:.1f} s, predict {baseline[1]:.1f} s"
        )
        for name in (name for name in names if MODELS[name].source == source):
            model = make_model(name, work.study, work.profile)
            small, large = (seconds(model, cohort) for cohort in cohorts)
            cells = [
                f"{step} {t:6.1f} s, ratio {t / base:5.1f}, growth {t / before:4.1f}"
                for step, t, base, before in zip(
                    ["fit", "predict"], large, baseline, small, strict=True
                )
            ]
            print(f"{name:20}{'   '.join(cells)}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        study = write_mock(Path(folder), seed=2, rows=SIZES["registry"][1])
        main(Workspace(study), sys.argv[1:] or ONE_OF_EACH)
