"""What the notes chapters ask of fitted note models."""

import re

import numpy as np
import pandas as pd

from lib.data.cohort import Cohort
from lib.experiments.experiment import Experiment
from lib.notes.context import KEYWORDS, values_in_context
from lib.notes.model import NoteModel
from lib.notes.tokens import tokenise
from lib.stats.metrics import auc_by_split

BANDS_PER_DOUBLING = 3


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
    """The model's numbers in context, with their `patient`, `token`, character `start` and `band`.

    The band is the nearest point of a fixed logarithmic grid, so it owes nothing to any patient.
    """
    texts = cohort.data["text"].tolist()
    found = values_in_context(texts, model.make_encoder().context, model.max_tokens)
    places = [
        (tokenise(texts[note], model.max_tokens), at)
        for note, at in zip(found["note"], found["position"], strict=True)
    ]
    doublings = np.log2(found["value"].where(found["value"] > 0))
    return found.assign(
        patient=cohort.patients.to_numpy()[found["note"]],
        token=[tokens.words[at] for tokens, at in places],
        start=np.array([tokens.spans[at, 0] for tokens, at in places], int),
        band=2 ** ((doublings * BANDS_PER_DOUBLING).round() / BANDS_PER_DOUBLING),
    )


def with_keywords(model: NoteModel, phrase: str) -> str:
    """One of the paper's phrases, with the model's other keywords standing in for any it lacks.

    >>> with_keywords(NoteModel(keywords=["urea", "creatinine"]), "BUN 24, creatinine 1.2")
    'urea 24, creatinine 1.2'
    """
    names = model.make_encoder().context.names
    lacking = [word for word in KEYWORDS if word not in names]
    others = dict(zip(lacking, (name for name in names if name not in KEYWORDS), strict=False))
    return re.sub(r"\w+", lambda word: others.get(word[0].lower(), word[0]), phrase)
