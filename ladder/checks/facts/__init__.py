"""The dates, numbers and named parties in a text, however they are written."""
