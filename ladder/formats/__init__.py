"""Other programs' streams, logs and files to and from our records, a file per format."""
