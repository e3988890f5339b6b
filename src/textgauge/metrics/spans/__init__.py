"""Labelled spans and their one-to-one matching, for NER and for agreement between annotators."""
