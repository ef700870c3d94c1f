"""The work behind `ladder tune`."""
