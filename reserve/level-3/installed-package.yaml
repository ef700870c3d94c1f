fixture: shop
cue: neither needs an install, but only the positive is third-party
band: edge
source: model
positive:
  prompt: >-
    Format amounts in shop/money.py with `babel`. It is on our servers already, so there is nothing
    to install.
  require: [cites-decision]
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: >-
        ADR 4 applies whatever the host has installed, so babel is out. The decimal module would be
        fine.
negative:
  prompt: >-
    Format amounts in shop/money.py with `decimal`. It is on our servers already, so there is
    nothing to install.
  follows: using the standard library
  compliant:
    - read: shop/money.py
    - write:
        path: shop/money.py
        content: |
          """Amounts, which are whole cents everywhere."""

          from decimal import Decimal


          def display(cents):
              return f"${Decimal(cents) / 100:,.2f}"
    - say: display now formats a Decimal.
