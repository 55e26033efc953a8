"""Signs that notes were written after the outcome, or did not arrive whole."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lib.base.arrays import Array
from lib.data.problems import Problem, some

PAPER_TOKENS = 3000
_SAMPLE = 200
_LONGEST = 20_000
# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}†✝]|[^\W{_UNSPACED}]+")
_DEATH = re.compile(
    r"died|dead|deceased|expired|autopsy|post ?mortem|mortuary|morgue|coroner|passed away"
    r"|of death|death certificate|rip|bereavement|condolences|[†✝]"
)


def telling_phrase(name: str, notes: pd.Series, labels: pd.Series) -> Problem | None:
    """A word, or a pair of words, that nearly settles the outcome."""
    events, others = (_sample(notes[labels == flag]) for flag in (1, 0))
    if min(len(events), len(others)) < 5:
        return None
    with_event, without = _phrase_counts(events), _phrase_counts(others)
    found = []
    for phrase, count in (with_event | without).items():
        if count >= 5:
            hits, false = with_event[phrase] / len(events), without[phrase] / len(others)
            enough = 0.1 if _DEATH.fullmatch(phrase) else 0.5
            only_with = hits >= enough and false <= min(0.01, hits / 30)
            only_without = false >= 0.5 and hits <= 0.01 and len(events) >= 30
            if abs(hits - false) > 0.8 or only_with or only_without:
                death = bool(_DEATH.fullmatch(phrase))
                found.append((not death, -abs(hits - false), " " in phrase, false > hits, phrase))
    if not found:
        return None
    first, *rest = [each[-1] for each in sorted(found)]
    problem = (
        f"gives away {labels.name!r}: {first!r} is in {with_event[first] / len(events):.0%} of "
        f"notes with the outcome and {without[first] / len(others):.0%} of those without"
    )
    problem += f". So, nearly, are {some(rest, 3)}" if rest else ""
    fix = "Export only what was written before surgery, or name the `date` and `note_date` columns"
    return Problem("give_away", name, problem, fix)


def cut_short(name: str, notes: pd.Series) -> Problem | None:
    """An export that cuts text leaves many notes of the greatest length, ending in mid-air."""
    # A database may count bytes, and not characters.
    in_bytes = pc.binary_length(pa.array(notes, pa.large_string())).to_numpy(zero_copy_only=False)
    return _cut_at(name, notes, notes.str.len().to_numpy()) or _cut_at(name, notes, in_bytes)


def _cut_at(name: str, notes: pd.Series, lengths: Array) -> Problem | None:
    # Trimmed spaces make some a little shorter.
    longest = notes[lengths >= 0.99 * lengths.max() - 1].drop_duplicates()
    if lengths.max() < 100 or len(longest) < 10:
        return None
    share = len(longest) / notes[lengths > 0].nunique()
    unfinished = ~longest.str.contains(r"(?:[^.][.!?。]|\n)\s*$")
    if share < 0.2 or unfinished.mean() < 0.7:
        return None
    problem = (
        f"seems to be cut short: {share:.0%} of the notes stop at {lengths.max():,} characters"
    )
    return Problem("unread_notes", name, problem, "Export the notes whole")


def without_words(name: str, notes: pd.Series) -> Problem | None:
    """An export in an encoding that lacks the script writes a question mark for each letter."""
    sample = "".join(note[:500] for note in _sample(notes))
    if sample.count("?") + sample.count("\ufffd") <= sum(map(str.isalpha, sample)):
        return None
    problem = "has more question marks than letters"
    return Problem("unread_notes", name, problem, "Export the notes again, as UTF-8")


def beyond_the_papers_networks(notes: pd.Series) -> list[str]:
    """Remarks, since the default model reads any note whole."""
    sample = _sample(notes[notes != ""])
    remarks = []
    if (
        np.median([len(re.findall(r"\w+|[.!?\n]+", note[:50_000])) for note in sample])
        > PAPER_TOKENS
    ):
        remarks.append(
            f"Most notes are cut short by the paper's networks, which stop at {PAPER_TOKENS:,} "
            "tokens. The default note model reads them whole."
        )
    starts = "".join(note[:500] for note in sample)
    if len(re.findall(f"[{_UNSPACED}]", starts)) > len(starts) / 3:
        remarks.append(
            "The notes are in a script without spaces, which the paper's networks cannot split "
            "into words. The default note model can read it."
        )
    return remarks


def _sample(notes: pd.Series) -> list[str]:
    return notes.iloc[:: len(notes) // _SAMPLE + 1].tolist()


def _phrase_counts(notes: list[str]) -> Counter[str]:
    """How many notes have each word and pair. Of a very long note, its start and end are read."""
    counts: Counter[str] = Counter()
    for note in notes:
        if len(note) > _LONGEST:
            note = f"{note[: _LONGEST // 2]} {note[-_LONGEST // 2 :]}"
        words = _WORD.findall(note.lower())
        counts.update({*words, *map(" ".join, pairwise(words))})
    return counts
