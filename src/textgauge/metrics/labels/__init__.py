"""What classification, tagging and NER share: scores made of three counts per label.

A task subclasses `counts.LabelCounts` to fill the counts, and `scores.LabelScore` to name it.
"""
