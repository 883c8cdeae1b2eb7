"""Estimators, models and evaluators for `pyspark.ml`."""
