"""Penalised cubic splines and the choice of their smoothness."""
