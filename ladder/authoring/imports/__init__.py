"""The work behind `ladder import`."""
