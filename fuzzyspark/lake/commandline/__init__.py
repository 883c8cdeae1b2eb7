"""From the command line and a job file to options and an estimator."""
