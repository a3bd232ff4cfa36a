"""The report: one HTML file with nothing outside it."""
