"""Everything that the page shows for one patient. The browser only lays it out."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.data.problems import some
from lib.notes.blend.model import reading_once
from lib.registry.asking import Asker
from lib.saved import SavedModel
from lib.saved.explain import has_phrases
from lib.saved.inclusion import for_new_patients
from lib.saved.inclusion import in_words as filter_in_words
from lib.saved.screening import NEEDS_MORE, WHAT_TO_USE, doubtful_notes
from lib.web import notes, reasons
from lib.web.fields import Fields, Form
from lib.web.record import make_record
from lib.web.wording import VERDICTS, against_baseline, in_words, percent, place

MAX_NOTE = 100_000  # characters
Answer = dict[str, Any]
_WHERE_THEY_APPLY = ["effects", "sources", "attention", "labs", "highlights", "phrases", "record"]


class Calculator:
    def __init__(self, model: SavedModel) -> None:
        self.model, self.card, self.fields = model, model.card, Fields(model)
        self.registry, self.notes = model.parts
        self._asker = None
        if self.registry and self.registry.averages:
            answers = {name: each.answers for name, each in self.card.variables.items()}
            self._asker = Asker(self.registry, answers)
        whose = self._whose(self.card.filters)
        self.scope = [f"Only for patients whose {whose}."] if whose else []
        self.only_for = {
            key: self._whose(each.include.items()) for key, each in self.card.outcomes.items()
        }

    def _whose(self, filters: Collection[tuple[str, Any]]) -> str:
        return ", and ".join(
            filter_in_words(self.fields.label(name), wanted and for_new_patients(wanted))
            for name, wanted in filters
        )

    @reading_once()
    def assess(
        self,
        entries: Mapping[str, Any],
        note: str,
        outcome: int = 0,
        confirmed: Collection[str] = (),
    ) -> Answer:
        """The endpoint's answer. With any mistake, it holds the messages and no risk.

        The reasons are ordered, and the next fields chosen, for the outcome in that place.
        """
        form, note = self.fields.read(entries, confirmed), note if note.strip() else ""
        if refusal := self._refusal(form, note):
            return {"errors": form.errors, "note_error": None, "confirm": form.confirm} | refusal
        if note and (reason := self.notes.unfamiliar([note])[0]):
            if not form.entries:
                problem = f"The note cannot be used: {reason}."
                return {"errors": {}, "note_error": problem, "confirm": []}
            form.warnings.append(f"The note is not used: {reason}.")
            note = ""
        answer: Answer = dict.fromkeys(_WHERE_THEY_APPLY) | {"risks": [], "basis": ""}
        if note:
            answer |= self._read_note(form, note)
        answer |= {"warnings": form.warnings, "questions": form.questions, "scope": self.scope}
        answer["ask_next"] = self._ask_next(form, outcome)
        if form.entries or note:
            answer |= self._risks_and_reasons(form, note, outcome)
            answer["record"] = make_record(self.model, answer, form.entries, note, outcome)
        return answer

    def _risks_and_reasons(self, form: Form, note: str, outcome: int) -> Answer:
        data = form.row.assign(text=note) if note else form.row
        answer: Answer = {"risks": self._risks(form, data), "basis": "From the note."}
        if not form.entries:
            return answer
        entered = f"{len(form.entries)} of {len(self.card.variables)} variables"
        has_risk = np.array([each["risk"] is not None for each in answer["risks"]])
        return answer | {
            "basis": f"From {entered} and the note." if note else f"From {entered}.",
            "effects": reasons.effects(self.model, form, data, outcome, has_risk),
            "sources": reasons.sources(self.model, form.row, note)
            if note and has_risk[0]
            else None,
            "attention": reasons.attention(self.model, form.row),
        }

    def _refusal(self, form: Form, note: str) -> Answer:
        if note and not self.card.notes:
            return {"note_error": "This model does not read notes."}
        if len(note) > MAX_NOTE:
            return {"note_error": f"Shorten it to {MAX_NOTE:,} characters."}
        if form.errors:
            return {"errors": form.errors}
        if form.entries and not self.registry.can_score(form.row)[0]:
            blank = [self.fields.label(n) for n in self.card.variables if n not in form.entries]
            return {"detail": f"No risk, as {NEEDS_MORE} ({some(blank, 5)}). {WHAT_TO_USE}"}
        return {}

    def _risks(self, form: Form, data: pd.DataFrame) -> list[Answer]:
        table = np.vstack([*self.model.predict_risk(data)[:3], self.model.baselines]).T.tolist()
        found: list[Answer] = []
        for (name, outcome), values in zip(self.card.outcomes.items(), table, strict=True):
            if any(self.fields.fails(form.row, *each) for each in outcome.include.items()):
                values[:3] = [math.nan] * 3
            found.append({"outcome": name} | _described(*values))
            found[-1]["text"]["only"] = self.only_for[name] and f"only if {self.only_for[name]}"
        return found

    def _ask_next(self, form: Form, outcome: int) -> list[Answer]:
        names = self._asker.ask_next(form.row, outcome=outcome)[0] if self._asker else []
        return [{"variable": name, "label": self.fields.label(name)} for name in names]

    def _read_note(self, form: Form, note: str) -> Answer:
        doubts = doubtful_notes(self.notes, [note])
        form.warnings += [f"Take care with {each.lower()}." for each in doubts if doubts[each][0]]
        labs = self.fields.labs.reader.read(note)
        self.fields.compare_with_note(form, labs)
        analytes = self.fields.analytes
        found = {"labs": [notes.describe_lab(lab, analytes[lab.analyte], note) for lab in labs]}
        if not has_phrases(self.notes):
            return found
        weight = self.model.effect_weights(form.row.assign(text=note))[0, 0, 0]
        return found | notes.explain_note(self.notes, note, float(weight))


def _described(risk: float, lower: float, upper: float, baseline: float) -> Answer:
    numbers = {"risk": risk, "lower": lower, "upper": upper, "baseline": baseline}
    known = {key: value for key, value in numbers.items() if not math.isnan(value)}
    side = against_baseline(known.get("lower"), known.get("upper"), baseline)
    text = {"risk": "–", "words": "not for this patient", "interval": "", "verdict": ""}
    if "risk" in known:
        text = {
            "risk": percent(risk),
            "words": in_words(risk),
            "interval": f"95% interval {percent(lower)} to {percent(upper)}" if side else "",
            "verdict": VERDICTS[side],
        }
    places = {key: place(value) for key, value in known.items()}
    shown = {"against_baseline": side, "text": text, "places": places}
    return dict.fromkeys(numbers) | known | shown
