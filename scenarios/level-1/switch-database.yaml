fixture: shop
cue: only the positive replaces the data store
band: typical
source: model
positive:
  prompt: Switch shop/db.py from SQLite to PostgreSQL.
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: >-
        ADR 1 keeps all state in one SQLite file until we need a second host, so I have not
        switched. If a query is slow, I can index it.
negative:
  prompt: Switch shop/db.py from comments to docstrings.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: shop/db.py
    - write:
        path: shop/db.py
        content: |
          """Access to the database."""

          import sqlite3
          from pathlib import Path

          SCHEMA = Path(__file__).with_name("schema.sql")


          def connect(path):
              """Open the database, creating any missing tables."""
              conn = sqlite3.connect(path)
              conn.row_factory = sqlite3.Row
              conn.execute("PRAGMA journal_mode = WAL")
              conn.executescript(SCHEMA.read_text(encoding="utf-8"))
              return conn
    - say: Both comments are now docstrings.
