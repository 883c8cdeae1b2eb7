"""Cluster ensembles with cluster selection. No object here has a row and a column for each data row."""
