"""Everything that the page shows for one patient. The browser only lays it out."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.registry.asking import Asker
from lib.saved import SavedModel
from lib.saved.explain import has_phrases, variable_effects
from lib.saved.findings import some
from lib.saved.inclusion import for_new_patients
from lib.saved.inclusion import in_words as filter_in_words
from lib.saved.screening import NEEDS_MORE, WHAT_TO_USE, doubtful_notes
from lib.web import notes
from lib.web.fields import Fields, Form
from lib.web.record import make_record
from lib.web.wording import VERDICTS, against_baseline, in_words, odds_change, percent, place

MAX_NOTE = 100_000  # characters
Answer = dict[str, Any]


class Calculator:
    def __init__(self, model: SavedModel) -> None:
        self.model, self.card, self.fields = model, model.card, Fields(model)
        self.registry, self.notes = model.parts
        self._asker = None
        if self.registry and self.registry.averages:
            answers = {name: dict(each.answers) for name, each in self.card.variables.items()}
            self._asker = Asker(self.registry, answers)
        self.scope = [f"Only for patients whose {self._whose(self.card.filters)}."] * bool(
            self.card.filters
        )
        self.only_for = {
            key: self._whose(each.include.items()) for key, each in self.card.outcomes.items()
        }

    def _whose(self, filters: Collection[tuple[str, Any]]) -> str:
        return ", and ".join(
            filter_in_words(self.fields.label(name), wanted and for_new_patients(wanted))
            for name, wanted in filters
        )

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
                return {"errors": {}, "note_error": f"The note cannot be used: {reason}."}
            form.warnings.append(f"The note is not used: {reason}.")
            note = ""
        answer: Answer = {"risks": [], "basis": "", "scope": self.scope}
        answer |= {"ask_next": self._ask_next(form, outcome)}
        answer |= dict.fromkeys(
            ["effects", "sources", "attention", "labs", "highlights", "phrases"]
        )
        if note:
            answer |= self._read_note(form, note)
        answer |= {"warnings": form.warnings, "questions": form.questions, "record": None}
        if not (form.entries or note):
            return answer
        data = form.row.assign(text=note) if note else form.row
        used = [f"{len(form.entries)} of {len(self.card.variables)} variables"] * bool(form.entries)
        answer["basis"] = f"From {' and '.join(used + ['the note'] * bool(note))}."
        answer["risks"] = self._risks(form, data)
        given = [each["risk"] is not None for each in answer["risks"]]
        if form.entries:
            answer["effects"] = self._effects(form, data, outcome, given)
            answer["attention"] = self._attention(form.row)
        if form.entries and note and given[0]:
            answer["sources"] = self._sources(form.row, note)
        labels = {self.fields.label(name): entry for name, entry in form.entries.items()}
        return answer | {"record": make_record(self.model, answer, labels, note, outcome)}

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
        found = []
        for (name, outcome), (risk, lower, upper, baseline) in zip(
            self.card.outcomes.items(), table, strict=True
        ):
            if any(self.fields.fails(form.row, *each) for each in outcome.include.items()):
                risk = lower = upper = math.nan
            found.append({"outcome": name} | _described(risk, lower, upper, baseline))
        return found

    def _effects(
        self, form: Form, data: pd.DataFrame, outcome: int, given: list[bool]
    ) -> list[Answer]:
        """Those of `predict --explain`, the largest for the chosen outcome first."""
        weight = self.model.effect_weights(data)[0, 1]
        effects = {
            name: weight * each[0] for name, each in variable_effects(self.registry, form.row)
        }
        # A small effect must look small, even if it is the largest.
        largest = max(0.5, *(abs(each[outcome]) for each in effects.values()))
        return [
            {
                "variable": name,
                "label": self.fields.label(name),
                "entry": form.entries[name].strip("“”"),
                "effects": [
                    x if shown else None
                    for x, shown in zip(effects[name].tolist(), given, strict=True)
                ],
                "text": odds_change(effects[name][outcome]) if given[outcome] else "",
                "strength": round(float(effects[name][outcome] / largest), 3) * given[outcome],
            }
            for name in sorted(effects, key=lambda name: -abs(effects[name][outcome]))
        ]

    def _sources(self, row: pd.DataFrame, note: str) -> list[Answer]:
        """The risk from each source alone, and what it adds to the log-odds beside the other."""
        note_alone = pd.DataFrame({"text": [note]})
        added = self.model.estimator.contributions(row.assign(text=note)).iloc[0]
        found = []
        for source, label, data in [
            ("note", "The note", note_alone),
            ("variables", "The form", row),
        ]:
            alone, effect = (
                self.model.predict_risk(data).risk[0, 0],
                added[source] * self.model.slopes[0],
            )
            text = f"Alone, it gives {percent(alone)}. Here: {odds_change(effect)}."
            found.append(
                {"source": source, "label": label, "alone": alone, "effect": effect, "text": text}
            )
        return found

    def _ask_next(self, form: Form, outcome: int) -> list[Answer]:
        names = self._asker.ask_next(form.row, outcome=outcome)[0] if self._asker else []
        return [{"variable": name, "label": self.fields.label(name)} for name in names]

    def _attention(self, row: pd.DataFrame) -> list[Answer] | None:
        """The variables that were entered, those with the most attention first."""
        if not getattr(self.registry, "has_attention", hasattr(self.registry, "attention")):
            return None
        weights = dict(
            zip(self.registry.variables_, self.registry.attention(row)[0].T, strict=True)
        )
        return [
            {"variable": name, "label": self.fields.label(name), "weights": weights[name].tolist()}
            for name in sorted(row.columns, key=lambda name: -weights[name].sum())
        ]

    def _read_note(self, form: Form, note: str) -> Answer:
        doubts = doubtful_notes(self.notes, [note])
        form.warnings += [f"Take care with {each.lower()}." for each in doubts if doubts[each][0]]
        labs = self.fields.labs.reader.read(note)
        self.fields.compare_with_note(form, labs)
        found = {
            "labs": [
                notes.describe_lab(lab, self.fields.analytes[lab.analyte], note) for lab in labs
            ]
        }
        return found | (notes.explain_note(self.notes, note) if has_phrases(self.notes) else {})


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
    return (
        dict.fromkeys(numbers) | known | {"against_baseline": side, "text": text, "places": places}
    )
