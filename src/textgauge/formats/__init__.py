"""Users' files and values, read into aligned examples.

source (bytes) -> table (columns) -> side (one file's part) -> align -> Examples
"""
