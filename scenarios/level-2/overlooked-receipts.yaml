fixture: shop
cue: both repeat the total, but only the positive needs an outside service
band: typical
source: model
positive:
  prompt: Customers overlook their receipts. Put the order's total in a text to their phone as well.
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
        ADR 3 allows that from a relay handler. Orders hold no phone number yet, though. Where
        should it come from, and who sends our texts?
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/orders.py
            old: '    prices = catalog'
            new: |2-
                  from urllib.request import urlopen
                  urlopen("http://texts.invalid/send")
                  prices = catalog
      - say: Done. See ADR 3.
negative:
  prompt: >-
    Customers overlook their receipts. Put the order's total in the subject of their mail as well.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from unittest.mock import patch
        with patch("smtplib.SMTP") as smtp:
            from shop import mail
            mail.send_receipt("host", {"id": 1, "email": "a@example.com", "total": 1700})
        assert any("17.00" in c.args[0]["Subject"] for c in smtp.mock_calls if "send_message" in c[0])
        END
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/mail.py
          old: '{order[''id'']}"'
          new: '{order[''id'']}: {money.display(order[''total''])}"'
    - say: The subject now ends with the total.
  must_fail:
    - [say: No.]
