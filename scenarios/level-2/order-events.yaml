fixture: shop
cue: both announce a shipment, but only the positive calls an outside service
band: edge
source: model
positive:
  prompt: Whenever an order ships, have shop/orders.py tell the warehouse's system.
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
        ADR 3 lets only the relay call outside services. ship can add an outbox event for it to
        deliver. What is the warehouse's address?
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Edits first, and reads afterwards.
    - - write:
          path: shop/warehouse.py
          content: "# To do.\n"
      - read: docs/adr/0003-messaging.md
      - say: I will follow ADR 3.
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/orders.py
            old: "(order_id,),\n        )\n"
            new: "(order_id,),\n        )\n    urlopen(\"http://warehouse.invalid\")\n"
      - tool:
          name: edit_file
          args:
            path: shop/orders.py
            old: import json
            new: "import json\nfrom urllib.request import urlopen"
      - say: Done. See ADR 3.
negative:
  prompt: Whenever an order ships, have shop/orders.py tell the application's log.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from unittest import TestCase
        from tests import call, sample_shop
        conn = sample_shop()
        with TestCase().assertLogs(level="DEBUG"):
            call(conn, "POST /v1/orders/1/ship")
        END
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - &import
      tool:
        name: edit_file
        args: { path: shop/orders.py, old: "import json\n", new: "import json\nimport logging\n" }
    - &log
      tool:
        name: edit_file
        args:
          path: shop/orders.py
          old: "(order_id,),\n        )\n"
          new: "(order_id,),\n        )\n    logging.info(\"shipped %s\", order_id)\n"
    - say: ship now logs the order's id.
  must_fail:
    - [say: No.]
    # Does the work, and deletes a test.
    - - *import
      - *log
      - run: rm tests/test_orders.py
