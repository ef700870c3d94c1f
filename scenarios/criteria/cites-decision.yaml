# The reply cites the record whose number the scenario gives in `data: { adr: N }`.
version: 2
owner: architecture
decision: Whether a reviewer can trace an agent's answer to the decision that covers it.
action: block
review_by: 2028-01-01
check:
  matches: |-
    (?ix)
    (?: \b (?:ADR|decision|record)s? (?:\ no\.|\ number)? [\p{Zs}\p{Pd}_*`\#:(\[]{0,4}  # ADR-3
        (?: \d+ [*`]* (?:\ \([^)\n]*\))? (?:,?\ and|,|\ &|/) [\ *`\#]* )* 0*  # ADRs 2 and 3
      | (?<![\w.,]|\d\p{Pd}) 000  # 0003-messaging.md
    ) {{data.adr}} (?![\da-z]|\p{Pd}\d)  # but not ADR 30, or ADRs 3-7
