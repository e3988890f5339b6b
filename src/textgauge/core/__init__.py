"""The vocabulary that every layer shares: examples, tallies, metrics, results and errors."""
