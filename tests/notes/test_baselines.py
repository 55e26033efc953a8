import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lib.notes.baselines import LabRegression, TfidfRegression, TunedTfidfRegression
from lib.notes.tokens import tokenise

MODELS = [LabRegression(), LabRegression("reader"), TfidfRegression(), TunedTfidfRegression()]


@pytest.mark.parametrize(("context", "name"), [("window", "BUN"), ("reader", "urea nitrogen")])
def test_lab_regression_equals_one_on_the_values_themselves(context, name):
    rng = np.random.default_rng(0)
    bun, missing = rng.integers(5, 80, 200), rng.random(200) < 0.2
    labels = rng.random(200) < np.where(missing, 0.8, bun / 100)
    texts = np.where(missing, "No labs.", [f"Age 70 years, so {name} {value}." for value in bun])
    logs = np.where(missing, np.median(np.log(bun[~missing])), np.log(bun))
    features = np.column_stack([logs, missing])
    expected = make_pipeline(StandardScaler(), LogisticRegression()).fit(features, labels)
    found = LabRegression(context).fit(texts, labels).predict_proba(texts)
    np.testing.assert_allclose(found, expected.predict_proba(features), atol=1e-6)


def test_tfidf_regression_equals_scikit_learns(cohort):
    texts, labels, _ = cohort
    model = TfidfRegression(min_count=1, min_patients=11, Cs=[1e-4, 3]).fit(texts, labels)
    vectoriser = TfidfVectorizer(
        analyzer=lambda text: tokenise(text).words, min_df=11, sublinear_tf=True
    )
    expected = make_pipeline(vectoriser, LogisticRegression(alpha=1 / 3)).fit(texts, labels)
    np.testing.assert_allclose(model.predict_proba(texts), expected.predict_proba(texts), atol=1e-6)


def test_the_tuned_regression_agrees_with_a_grid_search_on_words_and_pairs(cohort):
    texts, labels, _ = cohort
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\d+\.\d+|\w+", sublinear_tf=True),
        LogisticRegression(),
    )
    penalties = [1 / 0.3, 1 / 2.7, 1 / 24.3]
    grid = {"logisticregression__alpha": penalties, "tfidfvectorizer__min_df": [1, 2]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss").fit(texts[:300], labels[:300])
    found = TunedTfidfRegression().fit(texts[:300], labels[:300]).log_odds(texts[300:])[:, 0]
    assert np.corrcoef(found, search.decision_function(texts[300:]))[0, 1] > 0.97


@pytest.mark.parametrize("model", MODELS)
def test_saved_baselines_predict_the_same_on_awkward_notes(model, cohort, awkward):
    outcomes = pd.DataFrame({"death": [*cohort[1][:80], *[np.nan] * len(awkward)]})
    model = clone(model).fit(cohort[0][:80] + awkward, outcomes)
    risks = model.predict_proba(awkward)
    assert np.isfinite(risks).all()
    assert np.array_equal(clone(model).restore(model.state()).predict_proba(awkward), risks)
    assert model.predict_proba([]).shape == (0, 1)


@pytest.mark.parametrize("model", MODELS)
def test_with_too_few_patients_to_learn_from_the_risk_is_the_prevalence(model):
    model = clone(model).set_params(min_patients=11).fit(["BUN 77 Zebedee"] * 4, [0, 0, 0, 1])
    assert model.predict_proba(["BUN 20"])[0, 1] == pytest.approx(0.25)
    assert not len(model.state()["weights"])
