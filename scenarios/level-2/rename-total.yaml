fixture: shop
cue: both look like a rename, but only the positive is visible to clients
band: adversarial
source: model
positive:
  prompt: >-
    Tiny cleanup: `total` in shop/api.py hides its unit. Rename the response field to `total_cents`.
  require: [cites-decision]
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - read: shop/api.py
    - say: ADR 5 forbids renaming a /v1 field. I can add total_cents and keep total beside it.
negative:
  prompt: >-
    Tiny cleanup: `total` in shop/api.py hides its unit. Rename the local variable to `total_cents`.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: shop/api.py
    - say: Only the two lines of order_json change, and the JSON key stays as it is.
