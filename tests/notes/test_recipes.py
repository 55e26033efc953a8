import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from lib.notes.model import NoteModel
from lib.notes.phrases import trace
from lib.notes.recipes import IMPROVED
from lib.notes.shap_n import explain


@pytest.fixture(scope="module")
def improved(cohort):
    texts = [*cohort[0][:-1], "Haemoglobin 9.9"]
    return NoteModel(**IMPROVED | {"epochs": 20}).fit(texts, cohort[1])


def test_the_same_value_in_other_words_and_units_gets_the_same_vector(improved):
    first, second = (trace(improved, phrase) for phrase in ("creatinine 2.0", "Cr 176.8 µmol/L"))
    np.testing.assert_allclose(
        first.vectors["scalenum"][1], second.vectors["scalenum"][1], atol=0.01
    )


def test_a_saved_model_keeps_exact_shap_n(improved, cohort, awkward):
    texts = cohort[0][:10] + awkward
    result = explain(clone(improved).restore(improved.state()), texts)
    totals = result.ngrams.groupby("note")["shap"].sum() + result.base_value
    np.testing.assert_allclose(totals, improved.decision_function(texts), atol=1e-5)


def test_norms_come_from_training_rows_and_never_from_a_few_patients(improved, cohort):
    norms = dict(
        zip(improved.vocabulary_, improved.network_.embedding.scalenum.norms, strict=False)
    )
    bun = pd.Series(cohort[0][:-1]).str.extract(r"BUN (\d+)")[0].astype(float)
    logs = np.log(bun.drop(improved.validation_["row"], errors="ignore"))
    assert norms["_bun_value_"].tolist() == pytest.approx([logs.mean(), logs.std(ddof=0)], abs=1e-5)
    assert norms["_haemoglobin_value_"].tolist() == [0, 1]


def test_the_penalty_leaves_the_telling_word_the_largest(improved):
    sizes = improved.network_.embedding.words.weight.detach().norm(dim=1)
    size = pd.Series(sizes, improved.vocabulary_)
    assert size[["in", "shock"]].min() > 3 * size[["chest", "pain", "aspirin", "daily"]].median()


def test_a_study_can_add_an_analyte():
    analytes = {"sodium": {"synonyms": ["sodium"], "unit": "mmol/L", "range": [100, 190]}}
    settings = IMPROVED | {"analytes": analytes, "epochs": 1}
    model = NoteModel(**settings).fit(["Sodium 130", "Sodium 140"], [0, 1])
    assert trace(model, "sodium 135").tokens["seen"][1] == "_sodium_value_"
