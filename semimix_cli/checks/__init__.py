"""What every outcome's residual checks and comparisons are made with."""
