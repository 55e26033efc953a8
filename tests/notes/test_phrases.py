import numpy as np
import pytest

from lib.notes.model import NoteModel
from lib.notes.phrases import trace

PHRASE = "3/4/21 BUN 24 (H), pulse 70, platelets 250,000"


@pytest.mark.parametrize(
    ("embedding", "numbers", "stages"),
    [
        ("basic", "24 70 250,000", ["words"]),
        ("rooc", "24 _inum_ _lgnum_", ["words"]),
        ("scalenum", "_bun_value_ _inum_ _lgnum_", ["words", "scalenum"]),
        ("attntonum", "_bun_value_ _inum_ _lgnum_", ["words", "scalenum", "attntonum"]),
    ],
)
def test_what_each_embedding_makes_of_numbers(embedding, numbers, stages, cohort):
    model = NoteModel(embedding=embedding, epochs=1).fit(cohort[0][:20], cohort[1][:20])
    traced = trace(model, PHRASE)
    assert traced.tokens["replaced"][[2, 5, 7]].tolist() == numbers.split()
    assert traced.tokens.iloc[0].tolist() == ["3/4/21", "_date_", "_date_", "_unk_"]
    assert list(traced.vectors) == stages
    changed = (traced.vectors[stages[-1]] != traced.vectors["words"]).any(axis=1)
    assert np.flatnonzero(changed).tolist() == traced.numbers == [2] * (len(stages) > 1)


def test_only_attention_tells_the_same_value_of_two_analytes_apart(fitted):
    bun, creatinine = (trace(fitted, f"{name} 6.3 (H)").vectors for name in ("BUN", "creatinine"))
    assert np.array_equal(bun["scalenum"][1], creatinine["scalenum"][1])
    assert not np.allclose(bun["attntonum"][1], creatinine["attntonum"][1])


@pytest.mark.parametrize(
    ("phrase", "window"),
    [("_date_ BUN 6.3 (H)", "_date_ bun 6.3 h"), ("BUN 6.3", "bun 6.3 _stop_"), ("no value", "")],
)
def test_each_head_shares_its_attention_over_the_window(fitted, phrase, window):
    attention = trace(fitted, phrase).attention
    assert attention["token"].unique().tolist() == window.split()
    assert attention.groupby("head")["weight"].sum().tolist() == pytest.approx(
        [1] * 5 * bool(window)
    )
