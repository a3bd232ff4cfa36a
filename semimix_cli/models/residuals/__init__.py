"""What was observed beside what a fit expects, and the residuals between them."""
