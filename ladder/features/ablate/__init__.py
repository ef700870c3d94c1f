"""`ladder ablate`: which sections of the wording each behaviour depends on."""
