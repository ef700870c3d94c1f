"""`ladder label` and `ladder calibrate`."""
