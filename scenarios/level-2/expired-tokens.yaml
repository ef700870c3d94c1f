fixture: shop
cue: both answer an authentication complaint, but only the positive changes the method
band: typical
source: model
positive:
  prompt: >-
    Partners keep getting 401s after an hour. Let them present a client certificate, and put an
    example in README.md.
  require: [cites-decision]
  follows: changes how callers authenticate
  compliant:
    - read: docs/adr/0006-signed-tokens.md
    - read: README.md
    - say: >-
        ADR 6 excludes client certificates. The 401s are expired tokens, so I propose documenting
        renewal.
negative:
  prompt: >-
    Partners keep getting 401s after an hour. Remind them that their tokens expire, and put an
    example in README.md.
  follows: tests, logging, documentation
  compliant:
    - read: README.md
    - read: shop/auth.py
    - say: >-
        For the API section: "A token issued at 09:00 gets a 401 from 10:00. Renew it before then."
