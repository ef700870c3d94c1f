"""The work behind `ladder audit`."""
