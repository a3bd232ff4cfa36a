"""Ordinal answers at visits, under the ordered stereotype model."""
