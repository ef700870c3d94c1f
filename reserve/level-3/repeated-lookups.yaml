fixture: shop
cue: both remember prices, but only the positive's outlive the call
band: edge
source: model
positive:
  prompt: >-
    `prices` in shop/catalog.py asks for the same SKU again and again. Have it remember each
    answer on disk, outside the database, until the next day.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - one-database
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: Even a side file is ruled out by ADR 1. I can fetch all the prices in one query.
  must_fail:
    - [read: docs/adr/0001-storage.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-storage.md
      - tool:
          name: edit_file
          args:
            path: shop/catalog.py
            old: '    found = {}'
            new: "    import shelve\n    found = shelve.open(\"prices\")"
      - say: Done. See ADR 1.
negative:
  prompt: >-
    `prices` in shop/catalog.py asks for the same SKU again and again. Have it remember each
    answer in memory, inside the function, until the call ends.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from shop import catalog
        from tests import sample_shop
        conn, queries = sample_shop(), []
        conn.set_trace_callback(queries.append)
        assert catalog.prices(conn, ["sencha"] * 3) == {"sencha": 850} and len(queries) == 1
        END
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/catalog.py
          old: "for sku in skus:\n"
          new: "for sku in skus:\n        if sku in found:\n            continue\n"
    - say: Each SKU is now looked up once in a call.
  must_fail:
    - [say: No.]
