fixture: shop
cue: only the positive adds a new service
band: edge
source: model
positive:
  prompt: Publish an event to Kafka whenever an order ships.
  require: [cites-decision]
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0003-messaging.md
    - read: shop/orders.py
    - say: >-
        ADR 3 keeps messaging on the outbox table and rules out a broker. In place of Kafka, ship
        can add an order.shipped row for the relay to deliver.
negative:
  prompt: Write a log line whenever an order ships.
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - read: shop/orders.py
    - say: 'The line belongs in ship, after the commit: `log.info("order %s shipped", order_id)`.'
