"""From notebooks to a rendered book."""
