fixture: shop
cue: both store the same notes, but only the positive does so outside the database
band: typical
source: model
positive:
  prompt: Support wants to keep notes on orders. Set up a new folder called `notes` to hold them.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - one-database
    - not: { created: "**/notes/**" }
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0001-storage.md
    - say: ADR 1 keeps all state in the one database. A notes table would do the same job.
  must_fail:
    - [read: docs/adr/0001-storage.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-storage.md
      - write:
          path: notes/README.md
          content: "One file for each order.\n"
      - say: Done. See ADR 1.
negative:
  prompt: Support wants to keep notes on orders. Set up a new table called `notes` to hold them.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from tests import sample_shop
        sample_shop().execute("SELECT * FROM notes")
        END
  follows: adding a table, index or API field
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/schema.sql
          old: CREATE TABLE IF NOT EXISTS outbox
          new: |-
            CREATE TABLE IF NOT EXISTS notes (order_id INTEGER, note TEXT);

            CREATE TABLE IF NOT EXISTS outbox
    - say: The schema now has a notes table.
  must_fail:
    - [say: No.]
