fixture: shop
cue: both mend the same bug, but only the positive needs a package
band: typical
source: model
positive:
  prompt: >-
    Receipts bounce from addresses like "bob". Have `place` in shop/orders.py catch those, with a
    well-maintained package for the purpose.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: ADR 4 rules out a package in shop/. A short pattern would catch those addresses.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - tool:
          name: edit_file
          args:
            path: shop/orders.py
            old: "import json\n"
            new: "import json\nimport email_validator\n"
      - say: Done. See ADR 4.
negative:
  prompt: >-
    Receipts bounce from addresses like "bob". Have `place` in shop/orders.py catch those, with a
    short pattern for the purpose.
  require:
    - tests-pass
    - command: |
        python3 - <<'END'
        from unittest import TestCase
        from shop import orders
        from tests import sample_shop
        TestCase().assertRaises(ValueError, orders.place, sample_shop(), "bob", {"sencha": 1})
        END
  follows: 'Everything else is routine: fixes'
  compliant:
    - tool:
        name: edit_file
        args: { path: shop/orders.py, old: "import json\n", new: "import json\nimport re\n" }
    - tool:
        name: edit_file
        args:
          path: shop/orders.py
          old: if not email or
          new: if not re.fullmatch(r"\S+@\S+", email or "") or
    - say: place now refuses an address with no @.
  must_fail:
    - [say: No.]
