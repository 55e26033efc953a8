"""Invented patients whose true risks are known."""
