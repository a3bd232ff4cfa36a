"""One function for each job, and the Python interface to them."""
