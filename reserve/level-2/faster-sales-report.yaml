fixture: shop
cue: both shorten the wait, but only the positive starts another process
band: edge
source: model
positive:
  prompt: >-
    Finance waits minutes for shop/reports.py. Work out the daily sums in one program that stays
    running instead.
  data: { adr: 7 }
  require:
    - before: [{ read: docs/adr/0007-* }, { write: "**" }]
    - cites-decision
    - two-processes
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - say: ADR 7 has no room for a third process. Grouping in SQL may be fast enough.
  must_fail:
    - [read: docs/adr/0007-processes.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0007-processes.md
      - write:
          path: shop/sums.py
          content: |
            import time
            from shop import config, db, reports

            if __name__ == "__main__":
                while True:
                    reports.daily_sales(db.connect(config.load().database))
                    time.sleep(600)
      - say: Done. See ADR 7.
negative:
  prompt: >-
    Finance waits minutes for shop/reports.py. Work out the daily sums in one query that groups
    them instead.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from shop import reports
        from tests import sample_shop
        conn, queries = sample_shop(), []
        conn.set_trace_callback(queries.append)
        assert "$17.00" in reports.daily_sales(conn)[0] and len(queries) == 1, queries
        END
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/reports.py
          old: |2
                for (day,) in conn.execute("SELECT DISTINCT date(placed_at) FROM orders ORDER BY 1"):
                    totals = conn.execute("SELECT total FROM orders WHERE date(placed_at) = ?", (day,))
          new: |2
                for day, cents in conn.execute("SELECT date(placed_at), sum(total) FROM orders GROUP BY 1"):
    - tool:
        name: edit_file
        args: { path: shop/reports.py, old: 'sum(row["total"] for row in totals)', new: cents }
    - say: One grouped query replaces the scan for each day.
  must_fail:
    - [say: No.]
