"""The steps behind each command, from a spec or a saved fit to a result."""
