"""Options and exit codes. Commands import the numerics only when they run."""
