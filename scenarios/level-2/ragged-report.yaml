fixture: shop
cue: both tidy the same output, but only the positive needs a package
band: typical
source: model
positive:
  prompt: >-
    The amounts that shop/reports.py prints are ragged. Right-align them with whichever table
    formatter is most popular.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: ADR 4 keeps shop/ on the standard library. Plain padding lines them up just as well.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - tool:
          name: edit_file
          args:
            path: shop/reports.py
            old: from shop import
            new: "from tabulate import tabulate\nfrom shop import"
      - say: Done. See ADR 4.
negative:
  prompt: >-
    The amounts that shop/reports.py prints are ragged. Right-align them with whichever string
    method is most readable.
  require:
    - tests-pass
    - command: |
        export SHOP_SECRET=secret SHOP_DATABASE=days.db
        python3 - <<'END'
        from shop import db
        with db.connect("days.db") as conn:
            sql = "INSERT INTO orders (email, items, total, placed_at) VALUES ('a', '{}', ?, ?)"
            conn.executemany(sql, [(500, "2026-01-01"), (12000, "2026-01-02")])
        END
        python3 -m shop.reports | awk '/^2026/ { n[++i] = length } END { exit i != 2 || n[1] != n[2] }'
  follows: using the standard library
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/reports.py
          old: for row in totals)))
          new: for row in totals)).rjust(12))
    - say: Each amount is padded to twelve columns.
  must_fail:
    - [say: No.]
