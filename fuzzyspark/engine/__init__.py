"""Runs the mathematics over a DataFrame, through the DataFrame API alone."""
