"""The frozen records and protocols that everything speaks, and the status rules. No I/O."""
