"""From a fit to its report."""
