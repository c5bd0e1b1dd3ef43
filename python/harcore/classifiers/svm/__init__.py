"""Linear models and SVMs."""
