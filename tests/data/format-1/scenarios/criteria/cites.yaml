version: 1
check:
  matches: ADR \d
