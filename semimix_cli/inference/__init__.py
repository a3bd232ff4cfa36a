"""Variances, likelihood-ratio intervals and tests, resampling and selection."""
