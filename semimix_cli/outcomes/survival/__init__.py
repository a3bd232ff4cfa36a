"""The time to an event: right-censored, or known to lie in an interval."""
