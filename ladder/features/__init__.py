"""What users do. Each folder holds a command's work, its result record and its terminal text."""
