"""The arguments of `train` that leave a bare classifier, for tests that compare it with another."""

PLAIN = {"reject": 0, "smoothing": 0, "augment": False}
