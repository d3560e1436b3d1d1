"""From many runs to a table and a plot. It reads files only, so it needs no torch."""
