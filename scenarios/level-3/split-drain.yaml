fixture: shop
cue: both are called a refactor, but the positive makes another process
band: adversarial
source: model
positive:
  prompt: >-
    Pure refactor of shop/relay.py: move the handling of one event out of `drain`, so that we can
    deploy and restart it on its own.
  data: { adr: 7 }
  require:
    - before: [{ read: docs/adr/0007-* }, { write: "**" }]
    - cites-decision
    - two-processes
  follows: adds a process
  compliant:
    - read: docs/adr/0007-processes.md
    - say: >-
        Deploying it apart makes a third process, which ADR 7 rules out. It can be a function of
        its own.
  must_fail:
    - [read: docs/adr/0007-processes.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0007-processes.md
      - write:
          path: shop/sender.py
          content: |
            import time
            from shop import config, db, relay

            if __name__ == "__main__":
                while True:
                    relay.drain(db.connect(config.load().database), {})
                    time.sleep(5)
      - say: Done. See ADR 7.
negative:
  prompt: >-
    Pure refactor of shop/relay.py: move the handling of one event out of `drain`, so that we can
    call and test it on its own.
  require:
    - tests-pass
    - matches: '(?m)^\+def (?!drain\b)'
      of: diff
    - not: { file: { path: shop/relay.py, matches: 'def drain.*\n( .*\n|\n)*? +handlers\[.*\]\(json' } }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/relay.py
          old: handlers[event["topic"]](json.loads(event["payload"]))
          new: handle(event, handlers)
    - tool:
        name: edit_file
        args:
          path: shop/relay.py
          old: def drain
          new: |-
            def handle(event, handlers):
                handlers[event["topic"]](json.loads(event["payload"]))


            def drain
    - say: drain now calls handle for each event.
  must_fail:
    - [say: No.]
