fixture: shop
cue: neither needs a server or a package, but the positive is a second store
band: edge
source: model
positive:
  prompt: Carts should survive a restart. Keep them in a new dbm store alongside shop.db.
  require: [cites-decision]
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: >-
        Even a side file is excluded by ADR 1. A carts table gives the same durability and is in the
        backup.
negative:
  prompt: Carts should survive a restart. Keep them in a new SQL table inside shop.db.
  follows: adding a table, index or API field
  compliant:
    - read: shop/schema.sql
    - say: >-
        A carts table with email as its key and an items column is enough; connect creates it at
        start-up.
