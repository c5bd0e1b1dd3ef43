"""From labelled data, or a fitted estimator, to a model."""
