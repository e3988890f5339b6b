"""The same logic as a PyFlink job, for more than one machine. Flink keeps the time and the state.

source -> an intake for each shard of the ids -> one board -> files, and a courier for each channel
"""
