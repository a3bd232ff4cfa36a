"""Maximisation of any likelihood: Newton, EM, starts and constraints."""
