"""Pure statistics, on plain values and data frames."""
