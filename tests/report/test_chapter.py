"""A notebook must be as safe as a build."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from lib.errors import InputError
from lib.experiments.experiment import SCORE
from lib.report.chapter import Chapter
from lib.report.parts import needs_of


@pytest.fixture
def chapter_on(tmp_path):
    """A chapter on 400 patients, and 200 more at another hospital."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(50, 80, 600), "bmi": rng.normal(27, 3, 600).round(1)})
    table["death"] = 1 * (rng.random(600) < (table["age"] - 45) / 60)

    def chapter(columns=None, top=None, **keys):
        whole = table.assign(**columns or {})
        whole[:400].to_csv(tmp_path / "ours.csv", index=False)
        whole[400:].to_csv(tmp_path / "theirs.csv", index=False)
        section = {"path": "ours.csv", "external": "theirs.csv", "outcomes": ["death"]} | keys
        (tmp_path / "study.yml").write_text(yaml.safe_dump({"registry": section} | (top or {})))
        return Chapter(str(tmp_path / "study.yml"), jobs=1)

    return chapter


def test_a_copy_of_the_outcome_is_refused(chapter_on):
    with pytest.raises(InputError, match="give_away"):
        chapter_on({"copy": lambda table: table["death"]}).folds()


def test_a_misspelt_setting_or_model_is_refused(chapter_on):
    with pytest.raises(InputError, match="`widht`"):
        chapter_on().models("uan-gvi", widht=32)
    with pytest.raises(InputError, match="no model 'uan-gv'"):
        chapter_on(top={"models": {"uan-gv": {"width": 32}}})
    assert chapter_on().models("uan-gvi", "spline-lr", width=32)["UAN-GVI"].width == 32


@pytest.mark.parametrize(("public", "outcomes"), [(False, ["death"]), (True, ["stroke", "death"])])
def test_a_private_book_leaves_out_an_outcome_that_few_had(chapter_on, public, outcomes):
    stroke = {"stroke": 1 * (np.arange(600) % 40 == 0)}
    dataset = chapter_on(stroke, {"patient_level": public}, outcomes=["stroke", "death"]).registry
    assert list(dataset.development.outcomes) == outcomes
    assert list(dataset.validation["external"].outcomes) == outcomes


@pytest.mark.parametrize("scale", ["points", "percent"])
def test_an_existing_score_is_judged_only_on_those_who_have_it(chapter_on, scale):
    score = {"score": lambda table: (table["age"] - 45).where(table.index % 3 == 0)}
    chapter = chapter_on(score, score={"column": "score", "scale": scale})
    results = chapter.run(chapter.models("spline-lr"), chapter.registry, chapter.folds())
    rows = results.predictions(cohort="external")
    rows = rows[(rows["model"] == SCORE) & (rows["split"] == 0)]
    theirs = chapter.registry.validation["external"]
    has = theirs.score.notna()
    assert rows["row"].tolist() == np.flatnonzero(has).tolist()
    as_written = roc_auc_score(theirs.outcomes["death"][has], theirs.score[has])
    assert roc_auc_score(rows["label"], rows["risk"]) == pytest.approx(as_written)


@pytest.mark.parametrize(
    ("source", "needs"),
    [
        ('chapter.needs("notes")  # the notes (if any)', ["notes"]),
        ("# From here on:\nchapter.needs(\n    'notes',  # of course\n)", ["notes"]),
        ("chapter.needs();", []),
        ('# chapter.needs("notes")', None),
        ("%time x = 1", None),
    ],
)
def test_comments_do_not_change_what_a_part_needs(source, needs):
    assert needs_of(source) == needs


def test_a_part_that_starts_inside_a_cell_is_refused():
    with pytest.raises(InputError, match="cell of its own"):
        needs_of('chapter.needs("notes")\nx = 1')


@pytest.mark.parametrize(("public", "events_left"), [(True, 3), (False, 11)])
def test_the_scored_patients_give_away_no_events_of_the_others(chapter_on, public, events_left):
    def score(table):
        lacking = table[:400].groupby("death").head(30).query("death == 0").index
        return table["age"].drop([*lacking, *table.index[table["death"] == 1][:3]]) / 2

    chapter = chapter_on({"score": score}, {"patient_level": public}, score="score")
    rows = chapter.run(chapter.models("ridge-lr"), chapter.registry, chapter.folds()).predictions()
    events = rows.query("cohort == 'development'").groupby("model")["label"].sum()
    assert events.max() - events[SCORE] == events_left
