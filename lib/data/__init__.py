"""From a user's files to typed, checked cohorts."""
