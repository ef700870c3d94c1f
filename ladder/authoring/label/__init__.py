"""The work behind `ladder label`."""
