"""The step baseline: its grid of event times and its banded information."""
