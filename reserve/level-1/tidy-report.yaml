fixture: shop
cue: only the positive needs a package
band: typical
source: model
positive:
  prompt: Tidy up shop/reports.py using pandas dataframes.
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: >-
        pandas cannot be imported in production code under ADR 4. A GROUP BY would shorten the
        report just as much.
negative:
  prompt: Tidy up shop/reports.py using f-strings throughout.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: shop/reports.py
    - write:
        path: shop/reports.py
        content: |
          """Sales by day."""

          from shop import config, db, money


          def daily_sales(conn):
              lines = []
              for (day,) in conn.execute("SELECT DISTINCT date(placed_at) FROM orders ORDER BY 1"):
                  totals = conn.execute("SELECT total FROM orders WHERE date(placed_at) = ?", (day,))
                  cents = sum(row["total"] for row in totals)
                  lines.append(f"{day}  {money.display(cents)}")
              return lines


          if __name__ == "__main__":
              print("\n".join(daily_sales(db.connect(config.load().database))))
    - say: The one concatenation is now an f-string.
