from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib.experiments.experiment import Split
from lib.notes.model import NoteModel
from lib.report.note_fits import lab_values, median_split, validation_predictions, with_keywords


def cohort(texts, patients):
    return SimpleNamespace(data=pd.DataFrame({"text": texts}), patients=pd.Series(patients))


def test_validation_rows_are_traced_to_their_patients_through_the_split():
    network = SimpleNamespace(validation_=pd.DataFrame({"row": [1], "label": [1], "risk": [0.7]}))
    splits = [Split(np.array([0, 2]), np.array([1])), Split(np.array([0, 1]), np.array([2]))]
    results = SimpleNamespace(
        cohorts={"development": cohort(["", "", ""], ["a", "b", "c"])},
        splits={"network": splits, "baseline": splits},
        model=lambda name, split: network if name == "network" else object(),
    )
    assert validation_predictions(results).to_numpy().tolist() == [
        ["network", 0, "c", 1, 0.7],
        ["network", 1, "b", 1, 0.7],
    ]


@pytest.mark.parametrize(
    ("outranked", "expected"), [([3], 0), ([4, 0, 2], 2), ([1, 4, 3, 2], 3), ([2, 2], 0)]
)
def test_the_median_split_is_the_lower_middle_one(outranked, expected):
    """Each split's one event outranks so many of its four other rows."""
    rows = pd.concat(
        pd.DataFrame({"split": split, "label": [0, 0, 0, 0, 1], "risk": [1, 2, 3, 4, count + 0.5]})
        for split, count in enumerate(outranked)
    )
    assert median_split(rows) == expected


def test_lab_values_point_into_their_notes():
    texts = ["No labs.", "Labs: BUN 31.0 (H) and then creatinine .5", "BUN 0"]
    found = lab_values(NoteModel(), cohort(texts, ["a", "b", "c"]))
    assert found["patient"].tolist() == ["b", "b", "c"]
    assert found["token"].tolist() == ["31.0", ".5", "0"]
    assert found["start"].tolist() == [texts[1].index("31"), texts[1].index(".5"), 4]
    np.testing.assert_allclose(found["band"], [32, 0.5, np.nan])


@pytest.mark.parametrize(
    ("keyword", "text", "reading", "real"),
    [
        ("creatinine", "Creatinine 2 today", "The lab's value", 2),
        ("creatinine", "Recheck creatinine in 2 days", "Mistaken", np.nan),
        ("creatinine", "Hgb 12, creatinine pending", "Mistaken", np.nan),
        ("creatinine", "Creatinine 177 µmol/L", "Its value in another unit", 2),
        ("Cr", "Cr 2", "The lab's value", 2),
        ("urea", "Urea 10 mmol/L", "Its value in another unit", 28),
        ("gleason", "Gleason 7", "Not checked", 7),
    ],
)
def test_the_lab_reader_tells_real_values_from_mistaken_ones(keyword, text, reading, real):
    (found,) = lab_values(NoteModel(keywords=[keyword]), cohort([text], ["a"])).itertuples()
    assert found.reading == reading
    np.testing.assert_allclose(found.real, real, rtol=0.01)


def test_notes_without_values_give_an_empty_table():
    assert lab_values(NoteModel(keywords=["troponin"]), cohort(["BUN 24"], ["a"])).empty


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        (["creatinine", "bun", "urea"], "BUN 24 (H) creatinine 2"),
        (["Urea", "cr"], "urea 24 (H) cr 2"),
        (["bun", "cr"], "BUN 24 (H) cr 2"),
        (["troponin"], "troponin 24 (H) creatinine 2"),
    ],
)
def test_other_keywords_stand_in_for_the_papers(keywords, expected):
    assert with_keywords(NoteModel(keywords=keywords), "BUN 24 (H) creatinine 2") == expected
