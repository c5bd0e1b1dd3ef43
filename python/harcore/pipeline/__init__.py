"""A model as a list of stages: their specs, their image, and the engine that runs them."""
