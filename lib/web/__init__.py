"""The risk calculator: a page and a JSON endpoint over saved models."""
