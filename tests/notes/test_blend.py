import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from lib.notes import reading
from lib.notes.baselines import TfidfRegression
from lib.notes.blend import NoteBlend, explanation
from lib.saved.packing import pack, unpack

pytestmark = pytest.mark.xdist_group("note-blend")
FILLER = [a + b + c for a in "bdfklmprst" for b in "aeiou" for c in ("ndol", "xam", "vit")]


def invent(rows, seed):
    """Risk rises with a number that no list names, with shock, and where lactate is missing."""
    rng = np.random.default_rng(seed)
    z, shock, missing = rng.normal(size=rows), rng.integers(4, size=rows), rng.random(rows) < 0.2
    texts = [
        f"{' '.join(rng.choice(FILLER, 25))}. Pulse {rng.integers(50, 99)}. "
        + ["Cardiogenic shock. ", "No cardiogenic shock. ", "", ""][shock[i]]
        + ("" if missing[i] else f"Lactate was {2 * np.exp(z[i] / 2):.2f}.")
        for i in range(rows)
    ]
    truth = expit(-1.5 + 2 * (shock == 0) + np.where(missing, 1.5, 1.2 * z))
    return texts, (rng.random(rows) < truth).astype(int), truth


@pytest.fixture(scope="module")
def model():
    return NoteBlend().fit(*invent(900, 0)[:2])


@pytest.fixture(scope="module")
def plain():
    return " ".join(FILLER[::6]) + ". Pulse 70. "


def test_it_comes_close_to_the_true_risks(model):
    texts, labels, truth = invent(2000, 1)
    risk = model.predict_proba(texts)[:, 1]
    assert roc_auc_score(labels, risk) > roc_auc_score(labels, truth) - 0.02
    assert np.abs(risk - truth).mean() < 0.06


def test_held_out_log_odds_are_no_better_than_chance_on_noise_with_repeated_patients():
    texts, _, _ = invent(150, 2)
    labels = np.random.default_rng(0).integers(2, size=150)
    outcomes = pd.DataFrame({"death": [*labels, *labels, np.nan]})
    fitted = NoteBlend().fit([*texts, *texts, "a"], outcomes, [*range(150), *range(151)])
    assert roc_auc_score(labels, fitted.held_out_log_odds_[:150, 0]) < 0.65
    assert np.isnan(fitted.held_out_log_odds_[-1, 0])


@pytest.mark.parametrize("denial", ["No cardiogenic shock.", "Cardiogenic shock: ruled out."])
def test_a_negated_finding_does_not_score_as_the_finding(model, plain, denial):
    without, negated, stated = model.log_odds(
        [f"{plain}{finding} Lactate 2.0" for finding in ("", denial, "Cardiogenic shock.")]
    )[:, 0]
    assert stated - without > 1.2
    assert abs(negated - without) < 0.4


def test_the_end_of_a_long_note_is_read(model, plain):
    low, high = model.log_odds([plain * 2000 + f"Lactate {value}" for value in (1, 5)])[:, 0]
    assert high - low > 2


def test_a_notes_risk_does_not_depend_on_the_other_notes(model, awkward, monkeypatch):
    texts = invent(5, 3)[0] + awkward
    alone = np.concatenate([model.predict_risk([text]) for text in texts], axis=1)
    np.testing.assert_allclose(model.predict_risk(texts), alone)
    monkeypatch.setattr(reading, "CHARACTERS_AT_ONCE", 300)
    np.testing.assert_allclose(model.predict_risk(texts), alone)
    assert model.predict_proba([]).shape == (0, 2)


def test_explanations_add_up_and_quote_the_note(cohort, awkward, monkeypatch):
    fitted = NoteBlend().fit(*cohort[:2])
    monkeypatch.setattr(reading, "CHARACTERS_AT_ONCE", 1000)
    texts = [*cohort[0][:30], *awkward, "İİ 心 no shock; BUN: 1,5"]
    base, pieces = fitted.explain(texts)
    sums = base + np.bincount(pieces["note"], pieces["value"])
    np.testing.assert_allclose(sums, fitted.log_odds(texts)[:, 0], atol=1e-9)
    assert base == pytest.approx(fitted.log_odds(cohort[0]).mean())
    phrases = pieces.query("start < end").sort_values(["note", "start"])
    assert all(texts[row.note][row.start : row.end] == row.text for row in phrases.itertuples())
    assert not (phrases["start"] < phrases.groupby("note")["end"].shift()).any()
    assert fitted.explain([]).pieces.empty


def test_with_nothing_too_small_to_name_no_remainder_is_left(model, plain, monkeypatch):
    for name, limit in [("NOTABLE", 0), ("MOST_PHRASES", 10**6)]:
        monkeypatch.setattr(explanation, name, limit)
    pieces = model.explain([*invent(20, 8)[0], plain * 2 + "Creatinine 2"]).pieces
    assert pieces.loc[pieces["text"] == explanation.OTHER_WORDS, "value"].abs().sum() < 1e-9


def test_explanations_name_the_cause_even_where_it_is_an_absence(model, plain):
    texts = [plain + end for end in ("Lactate was 6.", "Cardiogenic shock. Lactate 2", "")]
    pieces = model.explain(texts).pieces
    main = pieces.loc[pieces.groupby("note")["value"].idxmax(), "text"].tolist()
    assert main[:2] == ["Lactate was 6", "Cardiogenic shock"]
    assert main[2].startswith("no ") and "“lactate" in main[2]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" ... ", "no words"),
        ("See form.", "far shorter"),
        ("eggs milk bread butter two apples a bag of rice and some washing powder", "too few"),
        (" ".join([*FILLER, *map(str, range(400))]), "far longer"),
    ],
)
def test_a_note_unlike_the_training_notes_is_named(model, text, reason):
    assert reason in model.unfamiliar([text])[0]


def test_notes_like_the_training_notes_are_accepted(model):
    assert not any(model.unfamiliar(invent(300, 4)[0]))


def test_the_older_models_learn_the_same_guard_on_request():
    texts, labels, _ = invent(100, 5)
    older = TfidfRegression().fit(texts, labels)
    assert older.unfamiliar(["See form."]) == [None]
    saved = clone(older).restore(older.learn_familiarity(texts, range(100)).state())
    assert saved.unfamiliar(["See form.", texts[0]])[0]
    assert saved.unfamiliar([texts[0]]) == [None]


@pytest.mark.parametrize(
    "phrases", [("chest pain", "knee pain"), ("心源性休克", "情况稳定"), ("ช็อกจากหัวใจ", "อาการคงที่")]
)
def test_short_notes_that_repeat_are_learned_in_any_script(phrases):
    labels = np.tile([1, 1, 1, 0, 0, 0, 0, 1], 25)
    fitted = NoteBlend(min_patients=11).fit(np.tile(np.repeat(phrases, 4), 25), labels)
    np.testing.assert_allclose(fitted.predict_proba(phrases)[:, 1], [0.75, 0.25], atol=0.06)
    assert fitted.unfamiliar(phrases) == [None, None]


@pytest.mark.parametrize("min_patients", [1, 11])
@pytest.mark.parametrize(
    ("texts", "groups"),
    [(["BUN 20", "shock"], None), (["", ""], None), (["a 1", "b 2"] * 3, [7] * 6)],
)
def test_tiny_cohorts_get_wide_intervals(texts, groups, min_patients, awkward):
    fitted = NoteBlend(min_patients).fit(texts, np.arange(len(texts)) % 2, groups)
    risk, lower, upper, _ = fitted.predict_risk(awkward)
    assert ((lower < risk) & (risk < upper) & (upper - lower > 0.3)).all()
    assert np.isfinite(fitted.explain(awkward).pieces["value"]).all()


def test_nothing_of_fewer_than_min_patients_is_stored():
    texts, labels, _ = invent(200, 6)
    # Ten patients have three notes each, with a name, a pair of common words and a number key.
    texts[:30] = [f"{text} Zebedee quux 4321. Lactate pulse" for text in texts[:30]]
    texts[50] += " Pulse 7777."
    patients = [*np.repeat(range(10), 3), *range(10, 180)]
    loose, private = (NoteBlend(k).fit(texts, labels, patients).features_ for k in (10, 11))
    for features, kept in [(loose, True), (private, False)]:
        terms = features.terms
        pairs = [terms.name(len(terms.words) + i) for i in range(len(terms.pairs))]
        assert ("zebedee" in terms.words) == ("zebe" in terms.pieces) == kept
        assert ("lactate pulse" in pairs) == ("quux #" in features.numbers.keys) == kept
    sizes, _ = private.numbers.knots[private.numbers.keys.index("pulse #")]
    assert max(sizes) < 100


def test_a_saved_model_gives_the_same_answers(model, awkward):
    arrays = {}
    state = json.loads(json.dumps(pack(model.state(), arrays)))
    saved, texts = clone(model).restore(unpack(state, arrays)), invent(5, 7)[0] + awkward
    np.testing.assert_array_equal(saved.predict_risk(texts), model.predict_risk(texts))
    pd.testing.assert_frame_equal(saved.explain(texts).pieces, model.explain(texts).pieces)
    assert saved.unfamiliar(texts) == model.unfamiliar(texts)


def test_it_needs_no_torch():
    code = "import sys, lib.notes.blend, lib.combined; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("rows", [200, 800])
def test_intervals_hold_true_risks_made_of_many_small_effects(rows):
    covered = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        has = rng.random((rows + 300, len(FILLER))) < 0.2
        truth = expit(-1 + (has - 0.2) @ rng.normal(0, 0.25, len(FILLER)))
        texts = [" ".join(rng.permutation(np.array(FILLER)[row])) for row in has]
        labels = rng.random(len(truth)) < truth
        fitted = NoteBlend(folds=3).fit(texts[:rows], labels[:rows])
        _, lower, upper, _ = np.array(fitted.predict_risk(texts[rows:]))[..., 0]
        covered.append((lower < truth[rows:]) & (truth[rows:] < upper))
    assert 0.88 < np.mean(covered) < 0.995


def test_it_reads_the_stage_of_real_reports(public_data):
    reports = pd.read_csv(public_data / "pathology/reports.csv.gz")
    train, test = reports[:690], reports[690:]
    risks = NoteBlend(min_patients=11).fit(train, train["t3_or_t4"]).log_odds(test)
    assert roc_auc_score(test["t3_or_t4"], risks) > 0.92


def test_intervals_hold_the_true_risks_of_few_short_notes():
    covered, words = [], np.array([a + b for a in FILLER[:25] for b in FILLER[:25]])
    for seed in range(6):
        rng = np.random.default_rng(seed)
        chosen = rng.integers(len(words), size=(450, 2))
        truth = expit(-1.5 + rng.normal(size=len(words))[chosen].sum(axis=1))
        texts, labels = [" ".join(note) for note in words[chosen]], rng.random(450) < truth
        fitted = NoteBlend(folds=3).fit(texts[:150], labels[:150])
        _, lower, upper, _ = np.array(fitted.predict_risk(texts[150:]))[..., 0]
        covered.append((lower < truth[150:]) & (truth[150:] < upper))
    assert 0.89 < np.mean(covered) < 0.98
