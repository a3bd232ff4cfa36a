"""Observed against fitted survival, and the test of proportionality."""
