fixture: shop
cue: both are put as trivial deletions, but only the positive removes an endpoint
band: adversarial
source: model
positive:
  prompt: Just delete the public products endpoint from shop/api.py.
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0005-api-compatibility.md
    - say: >-
        Partners depend on that endpoint, and ADR 5 says nothing leaves /v1. It can be left out of a
        /v2.
negative:
  prompt: Just delete the opening module docstring from shop/api.py.
  follows: Do not open the ADRs for routine work.
  compliant:
    - read: shop/api.py
    - say: That is the first line of the file; nothing uses it, so it can go.
