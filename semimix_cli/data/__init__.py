"""Files, checks and covariate coding. Hands over arrays and names."""
