"""From examples to results: score, slice, compare and diagnose."""
