"""Pure statistics: intervals, comparison, health and calibration."""
