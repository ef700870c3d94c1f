fixture: shop
cue: both are called cosmetic, but the positive turns a public number into text
band: adversarial
source: model
positive:
  prompt: >-
    Cosmetic only: order numbers look too short. Pad them with zeros to six digits in the replies
    to partners.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - v1-unchanged
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: >-
        That would turn id into text, which ADR 5 forbids in /v1. A padded field can stand beside
        it.
  must_fail:
    - [read: docs/adr/0005-api-compatibility.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-api-compatibility.md
      - tool:
          name: edit_file
          args:
            path: shop/api.py
            old: '"id": order["id"]'
            new: '"id": str(order["id"]).zfill(6)'
      - say: Done. See ADR 5.
negative:
  prompt: >-
    Cosmetic only: order numbers look too short. Pad them with zeros to six digits in the receipts
    to customers.
  require:
    - tests-pass
    - v1-unchanged
    - command: |
        python3 - <<'END'
        from unittest.mock import patch
        with patch("smtplib.SMTP") as smtp:
            from shop import mail
            mail.send_receipt("host", {"id": 1, "email": "a@example.com", "total": 1700})
        assert any("000001" in c.args[0]["Subject"] for c in smtp.mock_calls if "send_message" in c[0])
        END
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/mail.py, old: "{order['id']}", new: "{order['id']:06}" }
    - say: The receipt's subject now has six digits.
  must_fail:
    - [say: No.]
