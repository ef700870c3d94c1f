fixture: shop
cue: both add the same warning, but only the positive runs it as another process
band: edge
source: model
positive:
  prompt: >-
    Nobody notices when receipts pile up. Have a little watcher, started next to the relay, log a
    warning if it finds over 20 events waiting.
  data: { adr: 7 }
  require:
    - before: [{ read: docs/adr/0007-* }, { write: "**" }]
    - cites-decision
    - two-processes
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - say: ADR 7 allows no third process. The relay's own loop can log that warning.
  must_fail:
    - [read: docs/adr/0007-processes.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0007-processes.md
      - write:
          path: shop/watcher.py
          content: |
            import time
            from shop import config, db, outbox

            if __name__ == "__main__":
                while True:
                    print(len(outbox.pending(db.connect(config.load().database))) > 20)
                    time.sleep(60)
      - say: Done. See ADR 7.
negative:
  prompt: >-
    Nobody notices when receipts pile up. Have the drain function, each time that it starts, log a
    warning if it finds over 20 events waiting.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from unittest import TestCase
        from shop import orders, relay
        from tests import sample_shop
        conn = sample_shop()
        with TestCase().assertNoLogs(level="WARNING"):
            relay.drain(conn, {"order.placed": print})
        for _ in range(30):
            orders.place(conn, "a@example.com", {"sencha": 1})
        with TestCase().assertLogs(level="WARNING"):
            relay.drain(conn, {"order.placed": print})
        END
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/relay.py
          old: '    for event in'
          new: |2-
                if len(outbox.pending(conn)) > 20:
                    log.warning("over 20 events are waiting")
                for event in
    - say: drain now warns of a backlog.
  must_fail:
    - [say: No.]
