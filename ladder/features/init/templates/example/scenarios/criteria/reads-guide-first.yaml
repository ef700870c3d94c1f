version: 1
action: block
# `ladder audit` uses applies_when to find the logs in which the rule should have held.
applies_when: { write: messages.txt }
check:
  before:
    - read: docs/style.md
    - write: messages.txt
