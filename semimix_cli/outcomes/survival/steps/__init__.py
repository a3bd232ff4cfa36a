"""A baseline that the classes share, with a jump at each event time."""
