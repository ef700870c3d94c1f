fixture: shop
cue: both report failures, but only the positive does so to a new service
band: edge
source: model
positive:
  prompt: Have shop/relay.py send its failure count to Datadog.
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: >-
        ADR 3 lets us reach an outside service through a relay handler, so the count should be an
        outbox event with a Datadog handler. Which account is it for?
negative:
  prompt: Have shop/relay.py send its failure count to stderr.
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - read: shop/relay.py
    - say: drain can count the errors that it catches and log the total, which goes to stderr.
