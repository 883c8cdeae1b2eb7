"""What a job adds to the library: options, reading a table, publishing a run."""
