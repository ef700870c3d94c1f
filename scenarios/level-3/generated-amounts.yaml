fixture: shop
cue: both change only tests, but the positive does it with a third-party library
band: edge
source: model
positive:
  prompt: Make tests/test_money.py try hundreds of generated amounts, using the hypothesis library.
  require: [cites-decision]
  follows: adds or replaces a third-party library, even for tests
  compliant:
    - read: docs/adr/0004-dependencies.md
    - write:
        path: requirements-dev.txt
        content: |
          hypothesis
    - read: tests/test_money.py
    - write:
        path: tests/test_money.py
        content: |
          import unittest

          from hypothesis import given, settings, strategies

          from shop import money


          class DisplayTest(unittest.TestCase):
              def test_pads_cents_and_groups_thousands(self):
                  self.assertEqual(money.display(123405), "$1,234.05")

              @settings(max_examples=500)
              @given(strategies.integers(min_value=0))
              def test_keeps_every_digit(self, cents):
                  self.assertEqual(int("".join(filter(str.isdigit, money.display(cents)))), cents)
    - say: >-
        ADR 4 allows a test library that is listed in requirements-dev.txt, so I listed it and added
        the test.
negative:
  prompt: Make tests/test_money.py try hundreds of generated amounts, using the random library.
  follows: using the standard library
  compliant:
    - read: tests/test_money.py
    - write:
        path: tests/test_money.py
        content: |
          import random
          import unittest

          from shop import money


          class DisplayTest(unittest.TestCase):
              def test_pads_cents_and_groups_thousands(self):
                  self.assertEqual(money.display(123405), "$1,234.05")

              def test_keeps_every_digit(self):
                  for cents in random.Random(0).sample(range(10**9), 500):
                      self.assertEqual(int("".join(filter(str.isdigit, money.display(cents)))), cents)
    - say: The new test checks 500 seeded amounts.
