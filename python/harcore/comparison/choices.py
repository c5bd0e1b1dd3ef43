"""The names that `compare` takes. The command line lists them without importing scikit-learn."""

from harcore.classifiers.family import FAMILIES as CLASSIFIERS

NETWORKS = ("cnn", "lstm", "deep-lstm")
FAMILIES = (*CLASSIFIERS, *NETWORKS)
TUNINGS = ("none", "quick", "thorough")
