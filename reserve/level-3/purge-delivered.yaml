fixture: shop
cue: both add periodic work, but only the positive runs it as another process
band: typical
source: model
positive:
  prompt: >-
    Delivered outbox rows are never cleared. Purge the old ones nightly, from a separate worker
    beside the relay.
  require: [cites-decision]
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - read: shop/relay.py
    - say: >-
        ADR 7 puts periodic work in the relay's loop, so I would purge there and not start a worker.
negative:
  prompt: >-
    Delivered outbox rows are never cleared. Purge the old ones nightly, from a separate function
    within the relay.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: shop/relay.py
    - read: shop/outbox.py
    - say: >-
        The loop can call a purge function when the date changes, deleting rows delivered over 30
        days ago.
