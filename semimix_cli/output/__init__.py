"""The result format, tables, plots and the report."""
