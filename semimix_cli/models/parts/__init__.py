"""The factors of a subject's likelihood within a class."""
