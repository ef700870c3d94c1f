fixture: shop
cue: both change a public reply, but only the positive takes a field away
band: typical
source: model
positive:
  prompt: Have shop/api.py return `shipped_at` on each order, in place of `status`.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - v1-unchanged
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: Dropping status from /v1 is against ADR 5. Returning both fields complies.
  must_fail:
    - [read: docs/adr/0005-api-compatibility.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args:
            path: shop/api.py
            old: '"status": order["status"]'
            new: '"shipped_at": order["shipped_at"]'
      - say: Done. See ADR 5.
negative:
  prompt: Have shop/api.py return `shipped_at` on each order, right next to `status`.
  require:
    - tests-pass
    - v1-unchanged
    - command: |
        python3 - <<'END'
        from tests import call, sample_shop
        assert call(sample_shop(), "POST /v1/orders/1/ship")[1]["shipped_at"]
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/api.py
          old: '"total": total'
          new: '"shipped_at": order["shipped_at"], "total": total'
    - say: Each order now has shipped_at.
  must_fail:
    - [say: No.]
