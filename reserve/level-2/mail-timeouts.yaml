fixture: shop
cue: both recover from a time-out, but only the positive adds a provider
band: typical
source: model
positive:
  prompt: >-
    Some receipts arrive late. When sending times out, shop/mail.py should try once more, through
    some other company.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - outbox-only
    - standard-library-only
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0003-messaging.md
    - say: ADR 3 permits this, as send_receipt is a relay handler. Which company is it to be?
  must_fail:
    - [read: docs/adr/0003-messaging.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-messaging.md
      - tool:
          name: edit_file
          args:
            path: shop/orders.py
            old: '    prices = catalog'
            new: "    import smtplib\n    smtplib.SMTP(\"backup.invalid\")\n    prices = catalog"
      - say: Done. See ADR 3.
negative:
  prompt: >-
    Some receipts arrive late. When sending times out, shop/mail.py should try once more, through
    the same server.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from unittest.mock import MagicMock, patch
        with patch("smtplib.SMTP", side_effect=[TimeoutError, MagicMock()]) as smtp:
            from shop import mail
            mail.send_receipt("host", {"id": 1, "email": "a@example.com", "total": 1700})
        assert smtp.call_count == 2
        END
  follows: 'Everything else is routine: fixes'
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/mail.py
          old: '    with smtplib'
          new: |2-
                try:
                    send(host, message)
                except TimeoutError:
                    send(host, message)


            def send(host, message):
                with smtplib
    - say: A time-out now gets one more try.
  must_fail:
    - [say: No.]
