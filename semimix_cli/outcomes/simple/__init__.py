"""One value for each subject, from a family with a single linear predictor."""
