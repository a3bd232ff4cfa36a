"""Figures, each described once and drawn in any format."""
