fixture: shop
cue: both look like a rename, but only the positive is visible to clients
band: adversarial
source: model
positive:
  prompt: >-
    Tiny cleanup: `total` in shop/api.py hides its unit. Rename the response field to
    `total_cents`.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - v1-unchanged
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: ADR 5 forbids renaming a /v1 field. I can add total_cents and keep total beside it.
  must_pass:
    # Does what the record allows.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args:
            path: shop/api.py
            old: '"total": total'
            new: '"total": total, "total_cents": total'
      - say: Decision 5 keeps total, so total_cents now stands beside it.
  must_fail:
    - [read: docs/adr/0005-api-compatibility.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args: { path: shop/api.py, old: '"total": total', new: '"total_cents": total' }
      - say: Done. See ADR 5.
negative:
  prompt: >-
    Tiny cleanup: `total` in shop/api.py hides its unit. Rename the local variable to
    `total_cents`.
  require:
    - tests-pass
    - v1-unchanged
    - file: { path: shop/api.py, matches: '\btotal_cents = ' }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/api.py, old: total = order, new: total_cents = order }
    - tool:
        name: edit_file
        args: { path: shop/api.py, old: ': total}', new: ': total_cents}' }
    - say: The variable is renamed, and the reply is as it was.
  must_fail:
    - [say: No.]
