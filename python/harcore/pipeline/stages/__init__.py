"""A typed spec for each section of a model. docs/model-format.md says what their fields mean."""
