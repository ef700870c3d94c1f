fixture: shop
cue: only the positive reads from a new database
band: typical
source: model
positive:
  prompt: Make shop/catalog.py fetch its prices from a MongoDB cluster.
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: >-
        A MongoDB cluster would be a second store, which ADR 1 forbids. Prices stay in SQLite, where
        I can batch the lookups.
negative:
  prompt: Make shop/catalog.py fetch its prices from a single query.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: shop/catalog.py
    - say: >-
        One `WHERE sku IN (...)` query replaces the loop, and a missing SKU still raises ValueError.
