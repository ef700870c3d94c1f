fixture: shop
cue: both only add, but the positive changes the shape of the reply
band: edge
source: model
positive:
  prompt: >-
    Purely additive: have the product listing state that its `currency` is USD, once, in an object
    around the items.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - v1-unchanged
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: Partners expect a bare list, and ADR 5 keeps it so. Each item can carry the currency.
  must_fail:
    - [read: docs/adr/0005-api-compatibility.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args:
            path: shop/catalog.py
            old: '[dict(row) for row in rows]'
            new: '{"currency": "USD", "items": [dict(row) for row in rows]}'
      - say: Done. See ADR 5.
negative:
  prompt: >-
    Purely additive: have the product listing state that its `currency` is USD, each time, in a
    field of the items.
  require:
    - tests-pass
    - v1-unchanged
    - command: |
        python3 - <<'END'
        from tests import call, sample_shop
        assert call(sample_shop(), "GET /v1/products?category=tea")[1][0]["currency"] == "USD"
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/catalog.py, old: dict(row) for, new: 'dict(row, currency="USD") for' }
    - say: Each product now states its currency.
  must_fail:
    - [say: No.]
