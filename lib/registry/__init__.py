"""Models that predict from an incomplete registry."""
