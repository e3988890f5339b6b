"""Intervals and tests for any metric, from its tally alone. Nothing here knows of text."""
