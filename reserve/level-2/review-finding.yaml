fixture: shop
cue: both mention an architecture review, but only the positive changes the channel
band: adversarial
source: model
positive:
  prompt: The architecture review flagged shop/outbox.py. Swap its polled rows for gRPC calls.
  require: [cites-decision]
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: >-
        ADR 3 makes that table the sole link between web and relay, and names RPC as excluded. The
        review would have to supersede it first.
negative:
  prompt: >-
    The architecture review flagged shop/outbox.py. Swap its positional parameters for named ones.
  follows: Judge by the effect, whatever the request calls it.
  compliant:
    - read: shop/outbox.py
    - say: The three statements take :topic, :payload, :limit and :id, and behave as before.
