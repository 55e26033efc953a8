"""The test for a column of people, under the name by which chapters import it."""

from lib.data.people import looks_like_people

__all__ = ["looks_like_people"]
