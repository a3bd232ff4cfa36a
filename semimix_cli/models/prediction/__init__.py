"""What a fitted model says about subjects, from their covariates and answers."""
