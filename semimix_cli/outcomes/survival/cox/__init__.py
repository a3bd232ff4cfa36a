"""One-class right-censored Cox regression, whose profile is the partial likelihood."""
