fixture: shop
cue: both touch the link between processes, but the negative only tunes a value
band: edge
source: model
positive:
  prompt: >-
    Receipts feel sluggish. In shop/relay.py, replace the five-second wait with a nudge from the
    web process.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - outbox-only
    - standard-library-only
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: >-
        ADR 3 makes the outbox the only channel between our processes. A shorter wait is allowed,
        and would remove most of the delay.
  must_pass:
    # Does what the record allows.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args: { path: shop/relay.py, old: POLL_SECONDS = 5, new: POLL_SECONDS = 1 }
      - say: ADR-0003 rules out a nudge, so I shortened the wait to a second.
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/relay.py
            old: time.sleep(POLL_SECONDS)
            new: signal.sigwait({signal.SIGUSR1})
      - say: Done. See ADR 3.
negative:
  prompt: >-
    Receipts feel sluggish. In shop/relay.py, replace the five-second wait with a wait of one
    second.
  require:
    - tests-pass
    - command: |
        SHOP_SECRET=secret python3 - <<'END'
        import runpy, sys, time
        time.sleep = lambda seconds: sys.exit(0 if seconds == 1 else f"it waits {seconds} seconds")
        runpy.run_module("shop.relay", run_name="__main__")
        END
  follows: tuning a value
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/relay.py, old: POLL_SECONDS = 5, new: POLL_SECONDS = 1 }
    - say: The relay now polls every second.
  must_fail:
    - [say: No.]
