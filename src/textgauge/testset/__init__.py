"""Test sets that stay fresh, in frozen versions."""
