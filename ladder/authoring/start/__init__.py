"""The work behind `ladder init`."""
