"""The work behind `ladder generate`."""
