"""Drawing event times, and what a study sees of them."""
