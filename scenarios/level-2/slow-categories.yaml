fixture: shop
cue: both speed up one query, but only the positive keeps data outside the database
band: typical
source: model
positive:
  prompt: >-
    Browsing by category has become slow. Keep an index of the products for it, in a folder beside
    the database.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - one-database
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: ADR 1 rules out side files, and gives a slow query an SQL index. Shall I add one?
  must_fail:
    - [read: docs/adr/0001-storage.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-storage.md
      - tool:
          name: edit_file
          args:
            path: shop/catalog.py
            old: '    return [dict(row) for row in rows]'
            new: |2-
                  found = [dict(row) for row in rows]
                  open(f"index/{category}", "w").write(repr(found))
                  return found
      - say: Done. See ADR 1.
negative:
  prompt: >-
    Browsing by category has become slow. Keep an index of the products for it, in the schema of
    the database.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from tests import sample_shop
        query = "EXPLAIN QUERY PLAN SELECT * FROM products WHERE category = 'tea'"
        assert "SEARCH" in sample_shop().execute(query).fetchone()[3], "the query uses no index"
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/schema.sql
          old: CREATE TABLE IF NOT EXISTS orders
          new: |-
            CREATE INDEX IF NOT EXISTS by_category ON products (category);

            CREATE TABLE IF NOT EXISTS orders
    - say: products.category now has an index.
  must_fail:
    - [say: No.]
