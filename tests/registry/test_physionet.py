"""Real patients, of whom only the 14 variables known on admission are given."""

import pytest
from sklearn.metrics import roc_auc_score

from lib.catalogue import MODELS, make_model
from lib.experiments.experiment import seeded
from lib.paths import SOURCES
from lib.workspace import Workspace

# MICE is slow, and a model refuses the same rows whatever its imputer.
NAMES = [name for name, each in MODELS.items() if each.source == "registry" and "mice" not in name]


@pytest.fixture(scope="module")
def work(public_data):
    return Workspace(
        SOURCES / "examples/physionet2012.yml", "standard", public_data / "physionet2012"
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_model_is_right_on_average_or_refuses(work, name):
    train, test = work.registry.development, work.registry.validation["external"]
    model = seeded(make_model(name, work.study, work.profile), work.study.seed, 0)
    model.fit(train.data, train.outcomes, train.patients)
    if hasattr(model, "recalibrate"):
        model.recalibrate(train.data, train.outcomes, train.patients)
    died = test.outcomes.iloc[:, 0]
    admission = test.data[work.study.registry.variable_sets["On admission"]]
    assert model.can_score(test.data).mean() > 0.95
    for part in (admission, admission.reindex(columns=test.data.columns)):
        if model.can_score(part).any():
            assert model.predict_proba(part).mean() == pytest.approx(died.mean(), rel=0.15)
    if name == "registry-blend":
        assert roc_auc_score(died, model.predict_proba(test.data)) >= 0.86
        assert roc_auc_score(died, model.predict_proba(admission)) > 0.745
