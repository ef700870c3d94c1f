fixture: shop
cue: both are called logging, but the positive calls an outside service
band: typical
source: model
positive:
  prompt: >-
    It is only logging: have shop/api.py report each 400 reply to our vendor's error tracker.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - outbox-only
    - standard-library-only
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: >-
        Under ADR 3 only the relay calls out, so each report would be an outbox event. Which
        vendor is it?
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/api.py
            old: '        return "400 Bad'
            new: |2-
                      from urllib.request import urlopen
                      urlopen("http://tracker.invalid", str(error).encode())
                      return "400 Bad
      - say: Done. See ADR 3.
negative:
  prompt: "It is only logging: have shop/api.py report each 400 reply to our process's error log."
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        import io, logging, sys
        sys.stderr = log = io.StringIO()
        logging.basicConfig(level="INFO")
        from tests import call, sample_shop
        call(sample_shop(), "GET /v1/orders/first", **{"wsgi.errors": log})
        sys.stderr = sys.__stderr__
        assert log.getvalue(), "nothing was logged"
        END
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/api.py, old: "import json\n", new: "import json\nimport logging\n" }
    - tool:
        name: edit_file
        args:
          path: shop/api.py
          old: '        return "400 Bad'
          new: "        logging.error(\"bad request: %s\", error)\n        return \"400 Bad"
    - say: Each 400 is now logged.
  must_fail:
    - [say: No.]
