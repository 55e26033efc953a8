import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from lib.registry.imputation import Imputer, IterativeImputer, partial_variables


def test_simple_imputation_is_the_training_mean_or_mode(simulate):
    X = simulate(500, 0)[0]
    filled = Imputer().fit(X).transform(pd.DataFrame({"twin": [3.0]})).iloc[0]
    assert filled["twin"] == 3
    assert filled["age"] == pytest.approx(X["age"].mean(), rel=1e-3)
    assert [filled[n] for n in ("flag", "kind", "grade")] == X[
        ["flag", "kind", "grade"]
    ].mode().iloc[0].tolist()


@pytest.mark.filterwarnings("ignore:.*Early stopping")
def test_the_saved_chain_equals_scikit_learn():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(2000, 1)) + 0.5 * rng.normal(size=(2000, 4))
    X = pd.DataFrame(whole).mask(rng.random(whole.shape) < 0.2)
    mean, sd = X.mean(), X.std(ddof=0)
    reference = IterativeImputer(estimator=Ridge(alpha=20)).fit_transform((X - mean) / sd)
    ours = Imputer("mice").fit(X).transform(X).to_numpy()
    # Ours are kept within the middle 98% of each variable.
    assert np.quantile(np.abs(ours - (reference * sd.values + mean.values)), 0.995) < 0.01
    assert np.abs(ours - whole)[X.isna()].mean() < 0.6 * np.abs(whole)[X.isna()].mean()


def test_the_partial_data_set_drops_variables_until_enough_rows_are_complete():
    data = pd.DataFrame(np.ones((10, 4)), columns=list("abcd"))
    data.loc[:4, "a"] = data.loc[9, "b"] = np.nan
    assert partial_variables(data, ["a", "b", "c"], keep=0.8) == ["b", "c"]
    assert partial_variables(data, ["a", "b", "c"], keep=0.3) == ["a", "b", "c"]
