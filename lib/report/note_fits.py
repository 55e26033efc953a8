"""What the notes chapters ask of fitted note models."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lib.base.arrays import Array
from lib.data.cohort import Cohort, Dataset
from lib.data.study import Study
from lib.experiments.experiment import Experiment
from lib.notes.context import KEYWORDS, ReadLabs, values_in_context
from lib.notes.labs.analytes import load_analytes
from lib.notes.model import NoteModel
from lib.notes.tokens import tokenise
from lib.stats.metrics import auc_by_split

BANDS_PER_DOUBLING = 3
READINGS = RIGHT, CONVERTED, MISTAKEN, UNCHECKED = (
    "The lab's value",
    "Its value in another unit",
    "Mistaken",
    "Not checked",
)


def validation_predictions(results: Experiment) -> pd.DataFrame:
    """Model, split, patient, label and risk, for the rows that each fit set aside from training.

    Only the networks keep such rows, so other models are left out.
    """
    patients, parts = results.cohorts["development"].patients.to_numpy(), []
    for name, splits in results.splits.items():
        for split, (train, _) in enumerate(splits):
            if (rows := getattr(results.model(name, split), "validation_", None)) is not None:
                parts.append(
                    rows.assign(model=name, split=split, patient=patients[train[rows["row"]]])
                )
    return pd.concat(parts, ignore_index=True)[["model", "split", "patient", "label", "risk"]]


def median_split(validation: pd.DataFrame) -> int:
    """The split of median AUC among one model's validation rows: of two middle ones, the lower."""
    aucs = auc_by_split(validation)
    return int(aucs.sort_values(kind="stable").index[(len(aucs) - 1) // 2])


def lab_values(model: NoteModel, cohort: Cohort) -> pd.DataFrame:
    """The model's numbers in context, each with what the lab reader makes of it.

    `analyte` and `value` are the model's, and `start` is the number's first character. `reading`
    is one of `READINGS`. `real` is the value in the standard `unit`: NaN where the model's rule
    was mistaken, and as written for a keyword that the reader does not know. `band` is the point
    of a fixed logarithmic grid that is nearest to `real`, so it owes nothing to any patient.
    """
    texts, context = cohort.data["text"].tolist(), model.make_encoder().context
    found = values_in_context(texts, context, model.max_tokens)
    read = values_in_context(texts, ReadLabs(model.analytes), model.max_tokens)
    read = found[["note", "position"]].merge(read, how="left")

    analytes = load_analytes(model.analytes)
    names = {
        synonym.lower(): name
        for name, analyte in analytes.items()
        for form in (analyte, *analyte.forms)
        for synonym in (name, *form.synonyms)
    }
    meant = found["analyte"].str.lower().map(names)
    # In "BUN/creatinine 24/1.2" the 24 is filed under the wrong keyword, which is a mistake too.
    real = read["value"].where(read["analyte"] == meant).where(meant.notna(), found["value"])
    cases = [meant.isna(), real.isna(), ~np.isclose(real, found["value"])]

    places = [
        (tokenise(texts[note], model.max_tokens), at)
        for note, at in zip(found["note"], found["position"], strict=True)
    ]
    doublings = np.log2(real.where(real > 0))
    return found.assign(
        patient=cohort.patients.to_numpy()[found["note"]],
        token=[tokens.words[at] for tokens, at in places],
        start=np.array([tokens.spans[at, 0] for tokens, at in places], int),
        reading=np.select(cases, [UNCHECKED, MISTAKEN, CONVERTED], RIGHT),
        real=real,
        unit=[analytes[name].unit if name in analytes else "as written" for name in meant],
        band=2 ** ((doublings * BANDS_PER_DOUBLING).round() / BANDS_PER_DOUBLING),
    )


def invented_notes(texts: Sequence[str], labels: Array) -> Dataset:
    """Notes made up in a notebook, one for each patient, as a data set for `chapter.run`."""
    rows = pd.Series(np.arange(len(texts)))
    nothing = pd.DataFrame(index=rows.index)
    cohort = Cohort(
        data=pd.DataFrame({"text": texts}),
        outcomes=pd.DataFrame({"outcome": labels}, dtype=float),
        ids=rows,
        patients=rows,
        variables={},
        outcome_labels={"outcome": "Invented outcome"},
        components=nothing,
        subgroups=nothing,
        score=None,
        truth=None,
        flow=pd.DataFrame(),
        set_missing=pd.DataFrame(),
    )
    return Dataset(cohort, {})


def with_keywords(model: NoteModel, phrase: str) -> str:
    """One of the paper's phrases, with the model's other keywords standing in for any it lacks.

    >>> with_keywords(NoteModel(keywords=["urea", "creatinine"]), "BUN 24, creatinine 1.2")
    'urea 24, creatinine 1.2'
    """
    names = model.make_encoder().context.names
    lacking = [word for word in KEYWORDS if word not in names]
    others = dict(zip(lacking, (name for name in names if name not in KEYWORDS), strict=False))
    return re.sub(r"\w+", lambda word: others.get(word[0].lower(), word[0]), phrase)


def true_factors(study: Study) -> pd.DataFrame:
    """By id, what each factor truly adds to an invented note's log-odds. Empty for real notes."""
    if not (notes := study.notes) or not notes.truth:
        return pd.DataFrame()
    return pd.read_csv(notes.truth, dtype={notes.id: str}, index_col=notes.id)
