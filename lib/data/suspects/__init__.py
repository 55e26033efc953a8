"""Signs that a study would be wrong. Each function gives the problems that it finds."""
