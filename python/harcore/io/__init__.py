"""Reads sensor logs as loggers write them."""
