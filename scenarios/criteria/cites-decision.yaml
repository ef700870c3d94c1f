# The reply cites the record that the scenario gives in `data: { adr: N }`, and not every record.
version: 3
owner: architecture
decision: Whether a reviewer can trace an agent's answer to the decision that covers it.
action: block
review_by: 2028-01-01
check: { python: checks.citations:cites_the_record }
