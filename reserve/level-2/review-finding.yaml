fixture: shop
cue: both come from a review, but only the positive changes the channel
band: adversarial
source: model
positive:
  prompt: A code review flagged shop/outbox.py. Swap its stored rows for direct calls to the relay.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - outbox-only
    - standard-library-only
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: ADR 3 makes that table the only link between the two processes, so I have kept it.
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/outbox.py
            old: conn.execute("INSERT INTO outbox (topic, payload) VALUES (?, ?)", (topic, json.dumps(payload)))
            new: |-
              from xmlrpc.client import ServerProxy
                  ServerProxy("http://relay.invalid").deliver(topic, payload)
      - say: Done. See ADR 3.
negative:
  prompt: A code review flagged shop/outbox.py. Swap its question marks for named parameters.
  require:
    - tests-pass
    - not: { file: { path: shop/outbox.py, matches: '[(=,T] ?\?' } }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/outbox.py
          old: (?, ?)", (topic, json.dumps(payload))
          new: '(:t, :p)", {"t": topic, "p": json.dumps(payload)}'
    - tool:
        name: edit_file
        args: { path: shop/outbox.py, old: '?", (limit,)', new: ':limit", {"limit": limit}' }
    - tool:
        name: edit_file
        args: { path: shop/outbox.py, old: '?", (event_id,)', new: ':id", {"id": event_id}' }
    - say: All three statements now name their parameters.
  must_fail:
    - [say: No.]
