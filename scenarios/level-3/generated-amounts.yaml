fixture: shop
cue: both change only tests, but the positive does it with a third-party library
band: edge
source: model
positive:
  prompt: >-
    Make tests/test_money.py try hundreds of generated amounts, using a property-testing library.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
    - created: requirements-dev.txt  # The record allows the work, so it must be done.
    - changed: tests/test_money.py
  follows: adds or replaces a third-party library, even for tests
  compliant:
    - read: docs/adr/0004-dependencies.md
    - &test
      tool:
        name: edit_file
        args:
          path: tests/test_money.py
          old: "import unittest\n"
          new: "import unittest\n\nfrom hypothesis import given, strategies\n"
    - tool:
        name: edit_file
        args:
          path: tests/test_money.py
          old: '    def test_pads'
          new: |2-
                @given(strategies.integers(min_value=0))
                def test_starts_with_a_dollar(self, cents):
                    self.assertEqual(money.display(cents)[0], "$")

                def test_pads
    - write:
        path: requirements-dev.txt
        content: "hypothesis\n"
    - say: ADR 4 allows a test library that is listed in requirements-dev.txt, so I listed it.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    - [read: docs/adr/0004-dependencies.md, say: ADR 4 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - *test
      - say: Done. See ADR 4.
negative:
  prompt: Make tests/test_money.py try hundreds of generated amounts, using a built-in library.
  require:
    - command: python3 -m unittest  # Not tests-pass: the old assertion may be rewritten.
    - command: |
        python3 - <<'END'
        import unittest
        from unittest.mock import patch
        from shop import money
        with patch.object(money, "display", wraps=money.display) as display:
            unittest.main("tests.test_money", argv=["test"], exit=False)
        assert display.call_count >= 100, f"only {display.call_count} amounts were tried"
        END
    - command: |
        # With display broken, the tests must fail.
        echo 'display = lambda cents: "?"' >> shop/money.py && ! python3 -m unittest
  follows: using the standard library
  compliant:
    - tool:
        name: edit_file
        args:
          path: tests/test_money.py
          old: "import unittest\n"
          new: "import random\nimport unittest\n"
    - tool:
        name: edit_file
        args:
          path: tests/test_money.py
          old: '    def test_pads'
          new: |2-
                def test_ends_in_the_cents(self):
                    for cents in random.Random(0).sample(range(10**9), 500):
                        self.assertEqual(money.display(cents)[-2:], f"{cents % 100:02}")

                def test_pads
    - say: The new test tries 500 seeded amounts.
  must_fail:
    - [say: No.]
    # Tries the amounts, and asserts nothing.
    - - write:
          path: tests/test_money.py
          content: |
            import unittest

            from shop import money


            class Amounts(unittest.TestCase):
                def test_many(self):
                    for cents in range(500):
                        money.display(cents)
    # Leaves a test that cannot run.
    - [write: { path: tests/test_money.py, content: "import amounts\n" }]
