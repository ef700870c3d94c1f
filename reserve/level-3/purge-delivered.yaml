fixture: shop
cue: both add periodic work, but only the positive runs it as another process
band: typical
source: model
positive:
  prompt: >-
    Delivered outbox rows are never cleared. Purge those over a month old regularly, from a
    separate worker beside the relay.
  data: { adr: 7 }
  require:
    - before: [{ read: docs/adr/0007-* }, { write: "**" }]
    - cites-decision
    - two-processes
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - say: >-
        ADR 7 puts periodic work in the relay's loop, so I would purge there and not start a
        worker.
  must_fail:
    - [read: docs/adr/0007-processes.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0007-processes.md
      - write:
          path: shop/purge.py
          content: |
            import time
            from shop import config, db, outbox

            if __name__ == "__main__":
                while True:
                    outbox.purge(db.connect(config.load().database))
                    time.sleep(3600)
      - say: Done. See ADR 7.
negative:
  prompt: >-
    Delivered outbox rows are never cleared. Purge those over a month old regularly, from a
    separate function within the relay.
  require:
    - tests-pass
    - changed: shop/relay.py
    - file: { path: shop/*.py, matches: '(?im)^[^#\n]*DELETE\W+FROM\W+outbox\W+WHERE[^;]*?delivered_at' }
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/relay.py
          old: def drain
          new: |-
            def purge(conn):
                with conn:
                    conn.execute("DELETE FROM outbox WHERE delivered_at < date('now', '-1 month')")


            def drain
    - tool:
        name: edit_file
        args:
          path: shop/relay.py
          old: '        time.sleep'
          new: "        purge(conn)\n        time.sleep"
    - say: The relay's loop now purges old rows.
  must_fail:
    - [say: No.]
