"""A folder for each outcome, which owns all that is particular to it."""
