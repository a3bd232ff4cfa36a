"""Likelihood parts and the mixture that composes them."""
