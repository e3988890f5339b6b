"""A module per family of work, each with ``races(data, scratch)``."""
