"""The lab reader, which finds the results that a note reports."""

from lib.notes.labs.reader import Lab, LabReader

__all__ = ["Lab", "LabReader"]
