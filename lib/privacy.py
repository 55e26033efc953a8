"""Keeping single patients out of what is shown, and text out of spreadsheet formulas."""

MIN_PATIENTS = 11
