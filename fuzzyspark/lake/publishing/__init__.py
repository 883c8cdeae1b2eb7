"""Runs on a file system: finding them, and putting one in place safely."""
