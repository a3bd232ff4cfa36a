"""Semiparametric models and their mixtures, fitted by EM and profile likelihood."""

from __future__ import annotations

__version__ = "0.4.0"
