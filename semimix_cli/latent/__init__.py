"""What a subject's outcomes share, and the one composition of outcomes over it."""
