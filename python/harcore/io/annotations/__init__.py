"""Labels from ranges of time that were written apart from a log."""
