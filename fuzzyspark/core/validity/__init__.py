"""Judging a clustering: validity indices from distributed sums, and agreement with known classes."""
