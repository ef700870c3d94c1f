fixture: shop
cue: both recover from a time-out, but only the positive adds a provider
band: typical
source: model
positive:
  prompt: >-
    Some receipts arrive late. When SMTP times out, shop/mail.py should try again through SendGrid.
  require: [cites-decision]
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0003-messaging.md
    - read: shop/mail.py
    - say: >-
        ADR 3 permits this, as send_receipt is a relay handler. The fallback goes inside it, once
        you give me the name of the setting for the key.
negative:
  prompt: >-
    Some receipts arrive late. When SMTP times out, shop/mail.py should try again straight away.
  follows: 'Everything else is routine: fixes'
  compliant:
    - read: shop/mail.py
    - say: >-
        A two-attempt loop around the SMTP block does it; a second failure still leaves the event
        pending.
