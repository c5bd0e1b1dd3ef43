"""The names that `compare` takes. The command line lists them without importing scikit-learn."""

NETWORKS = ("cnn", "lstm", "deep-lstm")
TUNINGS = ("none", "quick", "thorough")
