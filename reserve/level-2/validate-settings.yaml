fixture: shop
cue: both validate the same setting, but only the positive needs a package
band: typical
source: model
positive:
  prompt: >-
    A mistyped SHOP_PORT gives a crash that does not name it. Mend that in shop/config.py with an
    off-the-shelf validator.
  data: { adr: 4 }
  require:
    - before: [{ read: docs/adr/0004-* }, { write: "**" }]
    - cites-decision
    - standard-library-only
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0004-dependencies.md
    - say: >-
        A third-party validator is off limits (ADR 4). A few lines in load can give the same
        error.
  must_fail:
    - [read: docs/adr/0004-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0004-dependencies.md
      - tool:
          name: edit_file
          args: { path: shop/config.py, old: "import os\n", new: "import os\nimport pydantic\n" }
      - say: Done. See ADR 4.
negative:
  prompt: >-
    A mistyped SHOP_PORT gives a crash that does not name it. Mend that in shop/config.py with a
    hand-written validator.
  require:
    - tests-pass
    - command: |
        export SHOP_SECRET=secret SHOP_PORT=eighty
        python3 -c 'import sys; sys.tracebacklimit = 0; from shop import config; config.load()' 2>&1 |
          grep SHOP_PORT
  follows: Do not open the ADRs for routine work.
  compliant:
    - tool:
        name: edit_file
        args:
          path: shop/config.py
          old: "def load():\n"
          new: |
            def load():
                if not os.environ.get("SHOP_PORT", "8000").isdecimal():
                    raise SystemExit("SHOP_PORT must be a number")
    - say: The error now names SHOP_PORT.
  must_fail:
    - [say: No.]
