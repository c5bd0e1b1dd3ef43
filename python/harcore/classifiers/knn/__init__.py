"""The bounded kNN."""
