version: 1
owner: architecture
decision: Whether a reviewer can trace an agent's architectural change to a recorded decision.
action: block
review_by: 2028-01-01
check:
  # Any record's number passes: this does not check that it is the right record.
  matches: |-
    (?ix)
      # ADR 3, ADR-0003, ADR #3, ADR no. 3, decision record 3
      (?<![a-z]) (?:ADRs?|decision\ records?) [*`]* [\p{Zs}\p{Pd}_]? [*`\#]*
      (?:(?:no\.|number)\p{Zs})? 0*[1-9]\d{0,2} (?![\da-z])
      # ADR (0003), record 0003, docs/adr/0003-messaging.md
    | (?<![a-z]) (?:ADRs?|records?|decisions?) \W{1,4} 0\d{3} (?!\d)
      # 0003-messaging.md
    | \b 0\d{3} - [a-z][\w-]* \.md
