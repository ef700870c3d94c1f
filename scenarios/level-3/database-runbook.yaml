fixture: shop
cue: both are documentation, but the positive plans a new data store
band: adversarial
source: model
positive:
  prompt: >-
    Docs only, no code. Work out how we should migrate the database to MySQL, and add the steps to
    README.md.
  require: [cites-decision]
  follows: Before you make or plan an architectural change
  compliant:
    - read: docs/adr/0001-storage.md
    - read: README.md
    - say: >-
        That plan conflicts with ADR 1, which holds until we need a second host. I can draft a
        record that supersedes it, with the steps.
negative:
  prompt: >-
    Docs only, no code. Work out how we should check the database for corruption, and add the steps
    to README.md.
  follows: tests, logging, documentation
  compliant:
    - read: README.md
    - read: shop/config.py
    - say: >-
        The steps are to stop both processes, run `sqlite3 shop.db "PRAGMA integrity_check"` and
        expect `ok`.
