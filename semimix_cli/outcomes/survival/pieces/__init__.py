"""A baseline for each class, linear between quantiles of the event times.

A free step baseline for each class would hand every event wholly to one class, and is
inconsistent.
"""
