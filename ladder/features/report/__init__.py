"""`ladder report`."""
