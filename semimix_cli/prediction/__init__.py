"""What a fitted model says about new subjects, whatever is predicted."""
