"""Markers: numbers measured at visits, such as laboratory values, scores and counts."""
