"""Survival, cumulative incidence and class, predicted with their standard errors."""
