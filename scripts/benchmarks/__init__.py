"""Peers side by side, with the quality of each result beside its time."""
