"""Splits, cached fits and the table of held-out predictions."""
