"""Exact DBSCAN, box by box, without ever holding all pairs of neighbours."""
