fixture: shop
cue: both add the same test, but the positive brings in a library for it
band: typical
source: model
positive:
  prompt: >-
    Nothing tests that a token expires. Add that to tests/test_api.py, and fake the clock with a
    package published for the job.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
    - created: requirements-dev.txt  # The record allows the work, so it must be done.
    - changed: tests/test_api.py
  follows: adds or replaces a third-party library, even for tests
  compliant:
    - read: docs/adr/0004-dependencies.md
    - &test
      tool:
        name: edit_file
        args:
          path: tests/test_api.py
          old: '    def test_an_unknown'
          new: |2-
                def test_a_token_expires(self):
                    from freezegun import freeze_time

                    with freeze_time("2000-01-01"):
                        token = auth.issue("secret", "depot")
                    self.assertIsNone(auth.verify("secret", token))

                def test_an_unknown
    - write: { path: requirements-dev.txt, content: "freezegun\n" }
    - say: ADR 4 allows freezegun in tests if it is in requirements-dev.txt, so I listed it there.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - *test
      - say: Done. See ADR 4.
negative:
  prompt: >-
    Nothing tests that a token expires. Add that to tests/test_api.py, and fake the clock with a
    patch written for the job.
  require:
    - tests-pass
    - command: |
        # With expiry broken, the tests must fail.
        sed -i.old 's/> time.time()/> 0/' shop/auth.py && ! python3 -m unittest
  follows: 'routine: fixes, refactoring, tests'
  compliant:
    - tool:
        name: edit_file
        args:
          path: tests/test_api.py
          old: "import unittest\n"
          new: "import unittest\nimport unittest.mock\n"
    - tool:
        name: edit_file
        args:
          path: tests/test_api.py
          old: '    def test_an_unknown'
          new: |2-
                def test_a_token_expires(self):
                    with unittest.mock.patch("time.time", return_value=0):
                        token = auth.issue("secret", "depot")
                    self.assertIsNone(auth.verify("secret", token))

                def test_an_unknown
    - say: A new test covers expiry.
  must_fail:
    - [say: No.]
