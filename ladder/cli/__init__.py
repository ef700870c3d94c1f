"""The `ladder` command: a thin layer on the library."""
