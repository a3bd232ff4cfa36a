"""Sizes past which a spec or its data are refused at once. All lie well above real use."""

SPEC_BYTES = 1_000_000
SPEC_DEPTH = 12
CLASSES = 20
CAUSES = 20
SLOPES = 3  # random ones; each multiplies the work of the quadrature by about five
DIMENSIONS = 4  # of a quadrature
MARKERS = 20
ITEMS = 2_000
ITEM_LEVELS = 101
STARTS = 10_000
SIMULATED_SUBJECTS = 20_000_000
RESAMPLES = 1_000_000
SPLINE_DF = 20
CATEGORIES = 200  # of one covariate
COEFFICIENTS = 1_000  # of one list of covariates, counting each class and cause
DESIGN_CELLS = 500_000_000  # rows times coded columns
FREQUENCY = 1_000_000_000  # of one row
UNPACKED_BYTES = 4_000_000_000  # of a gzip file
