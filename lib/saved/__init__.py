"""Models that are trained once, kept in a folder, and used on new patients."""

from lib.saved.model import SavedModel, load_model

__all__ = ["SavedModel", "load_model"]
