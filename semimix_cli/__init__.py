"""Semiparametric models and their mixtures, fitted by EM and profile likelihood."""

__version__ = "0.4.0"
