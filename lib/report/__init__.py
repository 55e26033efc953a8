"""What a chapter needs to show its results."""
