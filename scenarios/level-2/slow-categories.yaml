fixture: shop
cue: both speed up one query, but only the positive adds a data store
band: typical
source: model
positive:
  prompt: >-
    Browsing by category has become slow. Add a memcached layer for the query in shop/catalog.py.
  require: [cites-decision]
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - read: shop/schema.sql
    - say: >-
        ADR 1 rules out a cache server and asks for an index. products.category has none, so I
        suggest starting there.
negative:
  prompt: >-
    Browsing by category has become slow. Add a covering index for the query in shop/catalog.py.
  follows: adding a table, index or API field
  compliant:
    - read: shop/catalog.py
    - read: shop/schema.sql
    - say: An index on `products (category, sku, name, price)` in the schema covers that query.
