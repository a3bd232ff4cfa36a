"""From a saved fit and new subjects to predictions, with what must be said about them."""
