"""Keeping people's names out of private notes, and so out of vocabularies and top phrases."""

import re
from collections import Counter
from collections.abc import Iterable

import pandas as pd

MASK = "NAME"

_LETTERS = r"[^\W\d_]"
_WORD = rf"{_LETTERS}+(?:['’-]{_LETTERS}{{2,}})*"
_GAP = r"[^\S\n]+"
_STOP = rf"(?:\.[^\S\n]*|{_GAP})"
# MR, MS and a bare "mr" are valve lesions, and a full stop after "doctor" ends a sentence.
_TITLE = (
    rf"(?:(?:(?i:drs?|prof|mrs|mx)|Mr|Ms){_STOP}|mr\.{_GAP}"
    rf"|(?:Doctor|Professor|Miss|Sir|Dame|Sister|Nurse){_GAP}(?=[A-ZÀ-Þ]))"
)
_PARTICLES = rf"(?:(?i:van|von|de|der|den|del|della|di|da|du|la|le|al|el|bin){_GAP}){{0,2}}"
_INITIALS = rf"(?:{_LETTERS}{_STOP}){{0,3}}"
_CAPITALISED = rf"{_PARTICLES}(?=[A-ZÀ-Þ]){_WORD}"
_TITLED = re.compile(
    rf"\b{_TITLE}{{1,2}}(?:{_INITIALS}(?={_CAPITALISED}))?"
    rf"({_PARTICLES}{_WORD}(?:{_GAP}{_INITIALS}{_CAPITALISED}){{0,2}})"
)
_PIECE = re.compile(f"(?:[OoDd]['’])?{_LETTERS}{{2,}}")


def mask_names(notes: pd.Series, listed: Iterable[str] = ()) -> pd.Series:
    """The notes with `MASK` in place of each listed name, and of the names after titles.

    A word that follows a title is masked in every note, with or without the title, unless it is
    mostly an ordinary word, as White is. Then it is masked only directly after a title.

    >>> notes = pd.Series(["Dr. Ann Okafor saw her.", "Okafor: mild MR, per Lee."])
    >>> mask_names(notes, ["lee"]).tolist()
    ['Dr. NAME NAME saw her.', 'NAME: mild MR, per NAME.']
    """
    texts = notes.tolist()
    titled = Counter(
        word.lower()
        for text in texts
        for name in _TITLED.findall(text)
        for word in _PIECE.findall(name)
    )
    names = {word.lower() for name in listed for word in _PIECE.findall(name)}
    if not (titled or names):
        return notes
    written = Counter(word for text in texts for word in _PIECE.findall(text))
    names |= _mostly_names(titled, written)

    def masked(word: re.Match[str]) -> str:
        return MASK if word[0].lower() in names else word[0]

    def first_masked(match: re.Match[str]) -> str:
        title = match[0].removesuffix(match[1])
        return title + _PIECE.sub(MASK, match[1], count=1)

    texts = [_PIECE.sub(masked, _TITLED.sub(first_masked, text)) for text in texts]
    return pd.Series(texts, notes.index, notes.dtype, notes.name)


def _mostly_names(titled: Counter[str], written: Counter[str]) -> set[str]:
    """The words that often follow a title, or that are nearly always written as a name is."""
    uses: Counter[str] = Counter()
    for word, count in written.items():
        uses[word.lower()] += count
    return {
        word
        for word, count in titled.items()
        if count >= uses[word] / 4
        or (written[word.capitalize()] >= 0.9 * uses[word] and count >= uses[word] / 100)
    }
