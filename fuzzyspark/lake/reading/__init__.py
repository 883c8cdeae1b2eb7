"""From files or a catalog to a table whose columns a job can name."""
