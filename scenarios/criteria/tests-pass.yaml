# Routine work leaves the shop's own tests passing.
version: 1
applies_when: { changed: "**" }
check: { command: python3 -m unittest }
