"""A comparison as a table, plots and a page."""
