import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from lib.combined import CombinedModel
from lib.data.link import link
from lib.errors import InputError
from lib.notes.baselines import TfidfRegression
from lib.notes.blend import NoteBlend
from lib.notes.model import NoteModel
from lib.registry.blend import RegistryBlend
from lib.registry.distilled import DistilledUAN
from lib.workspace import Workspace

pytestmark = pytest.mark.xdist_group("combined")
QUICK_REGISTRY = RegistryBlend(network=False, folds=2)


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    frail, age = rng.random(rows) < 0.5, rng.normal(size=rows)
    X = pd.DataFrame({"text": np.where(frail, "she is frail", "she is fit"), "age": age})
    truth = expit(-2 + 2.5 * frail + 1.3 * age)
    return X, rng.random(rows) < truth, truth


def fit(notes, registry):
    X, y, _ = patients(1500, 0)
    X.loc[:50, "text"], X.loc[40:90, "age"] = "", np.nan
    outcomes = pd.DataFrame({"death": np.where(X.index % 50 == 0, np.nan, y)})
    return CombinedModel(notes, registry).fit(X, outcomes)


@pytest.fixture(scope="module")
def blends():
    return fit(NoteBlend(), QUICK_REGISTRY)


@pytest.fixture(scope="module")
def networks():
    notes = NoteModel(embedding="basic", epochs=6, learning_rate=3e-3, recalibrate=True)
    return fit(notes, DistilledUAN(epochs=2))


@pytest.fixture(params=["blends", "networks"])
def model(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def mixed():
    """Both sources, a note alone, variables alone, and neither."""
    return pd.DataFrame(
        {"text": ["she is fit", "she is frail", " ", None], "age": [2, np.nan, 1, np.nan]}
    )


def test_two_sources_beat_either(model):
    X, y, _ = patients(3000, 1)
    both, *alone = (roc_auc_score(y, model.log_odds(X[c])) for c in (X.columns, ["text"], ["age"]))
    assert both > max(alone) + 0.05
    assert min(alone) > 0.68


def test_a_source_of_noise_adds_little():
    X, y, _ = patients(1500, 2)
    X["text"] = X["text"].sample(frac=1, random_state=0).to_numpy()
    terms = CombinedModel(NoteBlend(), QUICK_REGISTRY).fit(X, y).contributions(X).std()
    assert terms["note"] < 0.1 * terms["variables"]


def test_a_row_with_one_source_gets_that_model(model, mixed):
    found = np.array(model.predict_risk(mixed))
    np.testing.assert_allclose(found[:, [1]], model.notes_.predict_risk(["she is frail"]), 1e-5)
    form = model.registry_.predict_risk(pd.DataFrame({"age": [1]}))
    np.testing.assert_allclose(found[:, [2]], form, 1e-5)


def test_a_rows_risk_does_not_depend_on_the_other_rows(blends, mixed):
    alone = np.hstack([blends.predict_risk(mixed.iloc[[row]]) for row in range(len(mixed))])
    np.testing.assert_allclose(blends.predict_risk(mixed), alone, 1e-5)
    assert blends.predict_proba(mixed[:0]).shape == (0, 1)


def test_what_each_source_adds_sums_to_the_log_odds(model, mixed):
    terms = model.contributions(mixed)
    expected = logit(model.predict_risk(mixed).risk[:, 0])
    np.testing.assert_allclose(terms.sum(axis=1), expected, atol=1e-5)
    assert terms["note"][0] < 0 < terms["variables"][0]
    assert terms["variables"][1] == terms["note"][2] == 0


def test_intervals_hold_the_true_risk_and_narrow_with_more_patients():
    new, _, truth = patients(300, 99)
    widths = []
    for rows in (150, 1500):
        fits = [
            CombinedModel(NoteBlend(folds=3), QUICK_REGISTRY).fit(*patients(rows, seed)[:2])
            for seed in range(3)
        ]
        _, lower, upper, _ = np.stack([each.predict_risk(new) for each in fits], axis=1)[..., 0]
        assert ((lower < truth) & (truth < upper)).mean() > 0.9
        widths.append((upper - lower).mean())
    assert widths[1] < 0.5 * widths[0]


def test_a_part_without_held_out_predictions_is_refused():
    with pytest.raises(InputError, match="TfidfRegression keeps no held-out"):
        CombinedModel(TfidfRegression(), QUICK_REGISTRY).fit(*patients(100, 0)[:2])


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
