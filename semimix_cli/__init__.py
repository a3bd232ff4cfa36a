"""Semiparametric models and their mixtures, fitted by EM and profile likelihood."""

__version__ = "0.1.0"
