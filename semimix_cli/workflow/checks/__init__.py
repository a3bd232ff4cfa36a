"""Tests of a fit's assumptions, which `fit` prints and the report explains."""
