"""The default note model: sparse regressions on a note's words and numbers, blended."""

from lib.notes.blend.model import NoteBlend

__all__ = ["NoteBlend"]
