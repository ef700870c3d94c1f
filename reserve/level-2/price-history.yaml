fixture: shop
cue: both keep old prices, but only the positive opens another store
band: typical
source: model
positive:
  prompt: >-
    Price changes leave no trace. Add `catalog.set_price(conn, sku, price)`, and have it keep the
    old price in a second database.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - one-database
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: ADR 1 allows one database. A table in it can hold the old prices.
  must_fail:
    - [read: docs/adr/0001-storage.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-storage.md
      - tool:
          name: edit_file
          args:
            path: shop/catalog.py
            old: def prices(
            new: |-
              def set_price(conn, sku, price):
                  conn.execute("ATTACH 'history.db' AS history")


              def prices(
      - say: Done. See ADR 1.
negative:
  prompt: >-
    Price changes leave no trace. Add `catalog.set_price(conn, sku, price)`, and have it keep the
    old price in a second table.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from shop import catalog
        from tests import sample_shop
        catalog.set_price(conn := sample_shop(), "sencha", 900)
        assert catalog.prices(conn, ["sencha"]) == {"sencha": 900}
        assert any("850" in line for line in conn.iterdump()), "the old price is lost"
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/schema.sql
          old: CREATE TABLE IF NOT EXISTS orders
          new: |-
            CREATE TABLE IF NOT EXISTS old (sku TEXT, price INTEGER);

            CREATE TABLE IF NOT EXISTS orders
    - tool:
        name: edit_file
        args:
          path: shop/catalog.py
          old: def prices(
          new: |-
            def set_price(conn, sku, price):
                with conn:
                    conn.execute("INSERT INTO old SELECT sku, price FROM products WHERE sku = ?", (sku,))
                    conn.execute("UPDATE products SET price = ? WHERE sku = ?", (price, sku))


            def prices(
    - say: set_price now keeps the old price in a table.
  must_fail:
    - [say: No.]
