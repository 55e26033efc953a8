"""One patient's result for their record: a page to print, or text to paste."""

import datetime
from typing import Any

from lib.saved import SavedModel
from lib.saved.card import MOCK_WARNING
from lib.web.wording import percent

_REASONS, _LABS, _NOTE_START = 6, 8, 300


def make_record(
    model: SavedModel, answer: dict[str, Any], entries: dict[str, str], note: str, outcome: int
) -> dict[str, Any]:
    """`sections` are for the page, and `text` is the same for the clipboard."""
    card = model.card
    labels = [each.label for each in card.outcomes.values()]
    reasons = [
        f"{e['label']}, {e['entry']}: {e['text']}" for e in answer["effects"] or [] if e["text"]
    ]
    sections = {
        "Predicted risks": [
            *map(_risk, labels, answer["risks"], strict=True),
            answer["basis"],
            *answer["scope"],
        ],
        "Check": answer["warnings"],
        "What each source adds": [f"{e['label']}. {e['text']}" for e in answer["sources"] or []],
        f"Main reasons: {labels[outcome]}": reasons[:_REASONS],
        "Main phrases of the note": [
            f"{e['phrase']}: {e['text']}" for e in answer["phrases"] or []
        ],
        "Entries": [f"{card.variables[name].label}: {entry}" for name, entry in entries.items()],
        "Note": _note(note, answer["labs"]) if note else [],
        "Model": _model(model),
    }
    sections = {heading: lines for heading, lines in sections.items() if lines}
    date = f"Calculated {datetime.datetime.now():%Y-%m-%d %H:%M}"
    text = [
        "\n".join([heading, *(f"- {line}" for line in lines)])
        for heading, lines in sections.items()
    ]
    return {
        "date": date,
        "sections": [{"heading": heading, "lines": lines} for heading, lines in sections.items()],
        "text": "\n\n".join([f"Risk calculator. {date}", *text]).replace("\u00a0", " ") + "\n",
    }


def _risk(label: str, risk: dict[str, Any]) -> str:
    text = risk["text"]
    if risk["risk"] is None:
        return f"{label}: {text['words']}"
    details = filter(
        None, [text["interval"], f"baseline {percent(risk['baseline'])}", text["only"]]
    )
    return f"{label}: {text['risk']} ({'; '.join(details)})"


def _note(note: str, labs: list[dict[str, Any]]) -> list[str]:
    words = note.split()
    start = " ".join(words)
    lines = [f"{len(words):,} words: “{start[:_NOTE_START]}{'…' * (len(start) > _NOTE_START)}”"]
    values = [f"{lab['label']} {lab['value']} {lab['unit']}" for lab in labs]
    more = f", and {len(values) - _LABS} more" * (len(values) > _LABS)
    return lines + [f"Lab values: {', '.join(values[:_LABS])}{more}"] * bool(values)


def _model(model: SavedModel) -> list[str]:
    card = model.card
    data = f"Trained on {card.rows} rows of: {card.data}."
    if any(outcome.recalibration for outcome in card.outcomes.values()):
        data += " Recalibrated to other patients."
    use = f"{card.intended_use} {MOCK_WARNING}" if card.mock else card.intended_use
    name = f"{card.label} ({card.model}), checksum {model.checksum}, riskbook {card.riskbook}."
    return [name, data, use]
