"""Follows a schema: repairs, resamples and joins the rows."""
