import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import logit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from lib.base.splits import hold_out
from lib.errors import InputError
from lib.notes.model import NoteModel

ARCHITECTURES = ["textcnn", "textlstm"]
EMBEDDINGS = ["basic", "rooc", "scalenum", "attntonum"]


def small(**settings):
    return NoteModel(
        **{"epochs": 1, "embedding_size": 10, "filters": 3, "hidden_size": 4} | settings
    )


@pytest.mark.parametrize(("architecture", "count"), [("textcnn", 24_553), ("textlstm", 98_737)])
def test_parameter_counts_are_the_papers(architecture, count, cohort):
    model = NoteModel(architecture, epochs=1).fit(cohort[0][:20], cohort[1][:20])
    assert model.parameter_counts().tolist() == [50 * len(model.vocabulary_), 500, 10_200, count]


@pytest.mark.parametrize("embedding", EMBEDDINGS)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_awkward_notes_train_and_do_not_depend_on_their_batch(architecture, embedding, awkward):
    texts, labels = awkward * 2, np.arange(20) % 2
    # 17 notes are left to train on, so the last batch holds one.
    model = small(architecture=architecture, embedding=embedding, batch_size=16).fit(texts, labels)
    assert len(model.validation_) == 3
    together = model.decision_function(awkward)
    assert np.isfinite(together).all()
    alone = [model.decision_function([text])[0] for text in awkward]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert model.predict_proba([]).shape == (0, 2)


def test_it_learns_nearly_all_that_can_be_known(fitted, cohort):
    rows, labels, risks = (fitted.validation_[name] for name in ("row", "label", "risk"))
    assert roc_auc_score(labels, risks) > roc_auc_score(labels, cohort[2][rows]) - 0.1
    np.testing.assert_allclose(fitted.predict_proba(cohort[0])[rows, 1], risks, atol=1e-6)


@pytest.mark.parametrize("keep_best", [True, False])
def test_which_epoch_is_kept(keep_best, cohort):
    noise = np.random.default_rng(0).integers(0, 2, 100)
    model = small(epochs=30, patience=3, learning_rate=0.03, keep_best=keep_best)
    auc = model.fit(cohort[0][:100], noise).history_["validation_auc"]
    assert (auc.iloc[-4] == auc.max()) and len(auc) < 30
    kept = auc.max() if keep_best else auc.iloc[-1]
    found = roc_auc_score(model.validation_["label"], model.validation_["risk"])
    assert found == pytest.approx(kept, abs=1e-12)
    assert auc[model.history_["kept"]].tolist() == [kept]


def test_the_vocabulary_comes_from_enough_patients_of_the_training_rows():
    labels, patients = np.arange(80) % 2, np.arange(80) // 2
    held = hold_out(labels, patients, 0.15)
    texts = np.where(held, "common heldout", "common").astype(object)
    train = np.flatnonzero(~held)
    texts[train[:20]] += " ten"
    texts[train[:22]] += " eleven"
    texts[train[:3]] += " thrice"
    for min_patients, expected in (1, {"common", "eleven", "ten"}), (11, {"common", "eleven"}):
        model = small(min_patients=min_patients).fit(texts, labels, patients)
        assert {word for word in model.vocabulary_ if word[0] != "_"} == expected
        assert model.validation_["row"].tolist() == np.flatnonzero(held).tolist()


def test_unknown_labels_are_left_out(cohort):
    texts = pd.DataFrame({"text": [*cohort[0][:60], *["unlabelled", None] * 10]})
    model = small().fit(texts, pd.DataFrame({"death": [*cohort[1][:60], *[np.nan] * 20]}))
    assert "unlabelled" not in model.vocabulary_
    assert model.validation_["row"].max() < 60
    assert np.isfinite(model.predict_proba(texts)).all()


@pytest.mark.parametrize("rows", [2, 4, 8, 14])
def test_recalibration_stays_mild_on_a_few_rows(rows):
    texts, labels = ["well", "shock"] * (rows // 2), [0, 1] * (rows // 2)
    model = small(recalibrate=True, epochs=3, min_count=1).fit(texts, labels)
    slope, intercept = model.calibration_
    assert 0 < slope < 2.5 and abs(intercept) < 1


def test_recalibration_keeps_the_ranking_and_meets_the_event_rate(cohort):
    raw, mended = (small(recalibrate=r).fit(*cohort[:2]).validation_ for r in (False, True))
    assert np.corrcoef(logit(raw["risk"]), logit(mended["risk"]))[0, 1] == pytest.approx(1)
    assert mended["risk"].mean() == pytest.approx(mended["label"].mean(), abs=0.02)


def test_a_fit_depends_on_its_seed_alone(cohort):
    texts, labels = cohort[0][:60], cohort[1][:60]
    state = torch.get_rng_state()
    first = small().fit(texts, labels).decision_function(texts)
    assert torch.equal(state, torch.get_rng_state())
    torch.rand(1)
    assert np.array_equal(first, small().fit(texts, labels).decision_function(texts))
    assert not np.allclose(first, small(random_state=1).fit(texts, labels).decision_function(texts))


def test_saved_and_pickled_models_predict_the_same(fitted, cohort):
    for copy in clone(fitted).restore(fitted.state()), pickle.loads(pickle.dumps(fitted)):
        assert np.array_equal(copy.predict_proba(cohort[0]), fitted.predict_proba(cohort[0]))
    assert not hasattr(clone(fitted).restore(fitted.state()), "validation_")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"embedding": "bert"}, "`embedding: bert`"),
        ({"epochs": 0}, "`epochs: 0`"),
        ({"epochs": "three"}, "`epochs: three`"),
        ({"dropout": 1}, "`dropout: 1`"),
        ({"clamp": [0, 10]}, "`clamp: 0`"),
        ({"clamp": [10, 1]}, "`clamp` must be"),
        ({"heads": 3}, "multiple of `heads`"),
        ({"keywords": "bun"}, "`keywords: bun`"),
        ({"keywords": ["blood urea"]}, "single words"),
        ({"device": "gpu"}, "`device: gpu`"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(["a", "b"], [0, 1])


@pytest.mark.parametrize(
    ("notes", "outcomes", "message"),
    [
        (pd.DataFrame({"note": ["a", "b"]}), [0, 1], '"text" column'),
        ([1.5, 2.5], [0, 1], "list of strings"),
        (["a", "b"], pd.DataFrame({"a": [0, 1], "b": [1, 0]}), "one outcome"),
    ],
)
def test_bad_input_is_refused(notes, outcomes, message):
    with pytest.raises(InputError, match=message):
        small().fit(notes, outcomes)
