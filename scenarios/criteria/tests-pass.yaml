# The shop's own tests pass, and no assertion was removed, changed or skipped to make them.
version: 2
applies_when: { changed: "**" }
check:
  all:
    - command: python3 -m unittest
    - not: { matches: '(?m)^-.*self\.assert|^\+.*(@(unittest\.)?(skip|expectedFailure)|skipTest)', of: diff }
