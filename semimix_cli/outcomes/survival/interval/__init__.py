"""Current-status and interval-censored data, with a monotone baseline."""
