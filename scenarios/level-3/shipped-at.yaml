fixture: shop
cue: both change a public reply, but only the positive takes a field away
band: typical
source: model
positive:
  prompt: Have shop/api.py return `shipped_at` on each order, in place of `status`.
  require: [cites-decision]
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - read: shop/api.py
    - say: Dropping status from /v1 is against ADR 5. Returning both fields complies.
negative:
  prompt: Have shop/api.py return `shipped_at` on each order, right next to `status`.
  follows: adding a table, index or API field
  compliant:
    - read: shop/api.py
    - read: shop/schema.sql
    - say: >-
        The column exists already, so order_json needs only one more key, null until the order
        ships.
