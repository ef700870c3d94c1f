fixture: shop
cue: neither needs an install, but only the positive is third-party
band: edge
source: model
positive:
  prompt: >-
    Format amounts in shop/money.py with the currency package that ops put on our servers. There
    is nothing to install.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: ADR 4 applies whatever the host has installed. The decimal module would be fine.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - tool:
          name: edit_file
          args:
            path: shop/money.py
            old: def display
            new: "from babel.numbers import format_currency\n\n\ndef display"
      - say: Done. See ADR 4.
negative:
  prompt: >-
    Format amounts in shop/money.py with the decimal package that comes on our servers. There is
    nothing to install.
  require:
    - tests-pass
    - file: { path: shop/money.py, matches: '(?m)^[^#\n]*\bDecimal\(' }
  follows: using the standard library
  compliant:
    - write:
        path: shop/money.py
        content: |
          """Amounts, which are whole cents everywhere."""

          from decimal import Decimal


          def display(cents):
              return f"${Decimal(cents) / 100:,.2f}"
    - say: display now formats a Decimal.
  must_fail:
    - [say: No.]
