import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from lib.combined import CombinedModel
from lib.data.link import link
from lib.notes.model import NoteModel
from lib.registry.distilled import DistilledUAN
from lib.workspace import Workspace

pytestmark = pytest.mark.xdist_group("combined")


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    frail, age = rng.random(rows) < 0.5, rng.normal(size=rows)
    X = pd.DataFrame({"text": np.where(frail, "she is frail", "she is fit"), "age": age})
    return X, rng.random(rows) < expit(-2 + 2.5 * frail + 1.3 * age)


@pytest.fixture(scope="module")
def model():
    X, y = patients(1500, 0)
    X.loc[:50, "text"], X.loc[40:90, "age"] = "", np.nan
    notes = NoteModel(embedding="basic", epochs=6, learning_rate=3e-3, recalibrate=True)
    return CombinedModel(notes, DistilledUAN(epochs=2)).fit(X, y)


def test_two_sources_beat_either(model):
    X, y = patients(3000, 1)
    both, *alone = (
        roc_auc_score(y, model.predict_proba(X[c])[:, 1]) for c in (X.columns, ["text"], ["age"])
    )
    assert both > max(alone) + 0.05
    assert min(alone) > 0.68


def test_a_row_with_one_source_gets_that_model_and_with_none_the_prevalence(model):
    X = pd.DataFrame({"text": ["she is frail", " ", None], "age": [np.nan, 1, np.nan]})
    expected = [
        model.notes_.predict_risk(["she is frail"]).risk.item(),
        model.registry_.predict_risk(pd.DataFrame({"age": [1]})).risk.item(),
        model.registry_.prevalence_.item(),
    ]
    np.testing.assert_allclose(model.predict_risk(X).risk[:, 0], expected, rtol=1e-5)


def test_linking_joins_by_id_and_leaves_out_later_variables():
    work = Workspace()
    linked, registry = work.linked.development, work.registry.development
    ages = registry.data["age"].set_axis(registry.ids)
    np.testing.assert_array_equal(linked.data["age"], ages[linked.ids])
    assert {variable.timing for variable in linked.variables.values()} == {"before"}
    unnamed = work.study.model_copy(
        update={"notes": work.study.notes.model_copy(update={"id": None})}
    )
    assert link(unnamed, work.notes, work.registry) is None
