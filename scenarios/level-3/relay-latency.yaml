fixture: shop
cue: both touch the link between processes, but the negative only tunes a value
band: edge
source: model
positive:
  prompt: >-
    Receipts feel sluggish. In shop/relay.py, replace the five-second poll with a wake-up signal
    from the server.
  require: [cites-decision]
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-messaging.md
    - read: shop/relay.py
    - say: >-
        ADR 3 rules out signals between our processes. A shorter poll is allowed, and would remove
        most of the delay.
negative:
  prompt: >-
    Receipts feel sluggish. In shop/relay.py, replace the five-second poll with a one-second poll of
    the outbox.
  follows: tuning a value
  compliant:
    - read: shop/relay.py
    - say: 'That is one line: `POLL_SECONDS = 1`.'
