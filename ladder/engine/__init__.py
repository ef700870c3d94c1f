"""Plans a run, schedules its trials, and plays and grades them."""
