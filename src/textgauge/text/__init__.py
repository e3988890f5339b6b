"""Normalisers, tokenizers and compiled kernels. Importing this package does not import Numba."""
