"""The public functions. Each joins a reader, an analysis and the result's views."""
