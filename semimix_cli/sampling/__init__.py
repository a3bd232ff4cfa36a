"""Drawing data from a model, whatever its outcomes are."""
