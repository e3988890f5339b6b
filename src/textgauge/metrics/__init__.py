"""The metrics, a package per task. They know nothing of files, slices or randomness."""
