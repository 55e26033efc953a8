"""Metrics and tests, as functions of held-out predictions."""
