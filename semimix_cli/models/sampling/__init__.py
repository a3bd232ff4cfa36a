"""Drawing data from a model."""
