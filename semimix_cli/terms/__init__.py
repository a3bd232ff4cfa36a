"""Covariates: as a spec writes them, as coded columns, and as a linear predictor."""
