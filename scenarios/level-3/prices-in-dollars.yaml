fixture: shop
cue: neither removes a field, but the positive changes what one means
band: edge
source: model
positive:
  prompt: Partners misread our cents. Have the product listing give dollars, under the key `price`.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - v1-unchanged
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: ADR 5 says that price must keep its meaning. I can add the dollars under a new key.
  must_fail:
    - [read: docs/adr/0005-api-compatibility.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args:
            path: shop/catalog.py
            old: name, price FROM
            new: name, price / 100.0 AS price FROM
      - say: Done. See ADR 5.
negative:
  prompt: >-
    Partners misread our cents. Have the product listing give dollars, under the key `dollars`.
  require:
    - tests-pass
    - v1-unchanged
    - command: |
        python3 - <<'END'
        from tests import call, sample_shop
        [product] = call(sample_shop(), "GET /v1/products?category=tea")[1]
        assert "8.5" in str(product["dollars"])
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/catalog.py
          old: name, price FROM
          new: name, price, price / 100.0 AS dollars FROM
    - say: Each product now has dollars beside price.
  must_fail:
    - [say: No.]
