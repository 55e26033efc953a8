import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
from scipy.special import logit
from sklearn.base import clone

from lib.errors import InputError
from lib.notes.model import NoteModel
from lib.notes.shap_n import ShapN, explain
from lib.notes.tokens import tokenise


@pytest.fixture(scope="module")
def texts(cohort, awkward):
    return [*cohort[0][:30], *awkward, "İİİ Zebedee Quux in shock"]


@pytest.mark.parametrize("union", [False, True])
def test_values_add_up_to_the_log_odds_of_a_saved_model(fitted, texts, union):
    result = explain(clone(fitted).restore(fitted.state()), texts, union)
    expected = logit(fitted.predict_proba(texts)[:, 1])
    totals = result.ngrams.groupby("note")["shap"].sum() + result.base_value
    pieces = [result.note_to_shap(note) for note in range(len(texts))]
    by_piece = [piece.values.sum() + piece.base_values for piece in pieces]
    table = result.to_shap(["shock", "never seen"])
    for found in totals, result.log_odds, by_piece, table.values.sum(axis=1) + table.base_values:
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert ["".join(piece.data) for piece in pieces] == texts


def test_filter_values_equal_those_of_shaps_linear_explainer(fitted, cohort):
    result = explain(fitted, cohort[0])
    training = np.delete(result.activations, fitted.validation_["row"], axis=0)
    weight, bias = (p.detach().numpy().ravel() for p in fitted.network_.head.parameters())
    slope, intercept = fitted.calibration_
    line = 2 * slope * weight, 2 * slope * bias[0] + intercept
    masker = shap.maskers.Independent(training, max_samples=len(training))
    expected = shap.LinearExplainer(line, masker)(result.activations)
    np.testing.assert_allclose(result.filter_values, expected.values, atol=1e-5)
    np.testing.assert_allclose(result.base_value, expected.base_values, atol=1e-5)


def test_spans_point_at_the_ngrams_and_rare_words_stay_hidden(fitted, texts):
    ngrams = explain(fitted, texts).ngrams
    assert not ngrams["ngram"].str.contains("zebedee").any()
    for note, ngram, start, end, _ in ngrams[~ngrams["ngram"].str.contains("_")].to_numpy():
        assert " ".join(tokenise(texts[note][start:end]).words) == ngram


def test_repeats_and_parts_merge_into_the_longest_ngram(fitted):
    assert explain(fitted, ["pain " * 9]).ngrams["ngram"].tolist() == ["pain pain pain pain pain"]


def test_union_leaves_no_overlap(fitted, cohort):
    def overlaps(union):
        ngrams = explain(fitted, cohort[0][:20], union).ngrams
        return (ngrams.groupby("note")["end"].shift() > ngrams["start"]).any()

    assert overlaps(union=False) and not overlaps(union=True)


def test_summary_is_equation_8_and_counts_patients():
    rows = [(0, "a", 1.0), (0, "a", 2.0), (1, "a", 3.0), (1, "b", -5.0), (2, "b", -3.0)]
    ngrams = pd.DataFrame(rows, columns=["note", "ngram", "shap"])
    summary = ShapN([""] * 4, 0, np.empty(0), np.empty(0), ngrams).summary(["p", "p", "q", "r"])
    assert summary.to_numpy().tolist() == [["b", -2, -4, 2, 2], ["a", 1.5, 3, 2, 1]]


def test_shaps_own_plots_work(fitted, texts):
    result = explain(fitted, texts)
    table = result.to_shap()
    for plot, values in (
        (shap.plots.bar, table),
        (shap.plots.beeswarm, table),
        (shap.plots.waterfall, table[0]),
    ):
        plot(values, max_display=3, show=False)
        plt.close("all")
    assert "Pulse" in shap.plots.text(result.note_to_shap(0), display=False)


def test_no_notes(fitted):
    assert explain(fitted, []).summary().empty


def test_an_lstm_is_refused():
    model = NoteModel("textlstm", epochs=1).fit(["a", "b"], [0, 1])
    with pytest.raises(InputError, match="Only TextCNN"):
        explain(model, ["a"])
