"""Each family of classifier: its preset, its sizes and its converter."""
