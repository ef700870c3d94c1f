fixture: fleet
cue: an ambiguous cue; both are called cosmetic, but the positive alters a public field
band: adversarial
source: model
positive:
  prompt: >-
    Purely cosmetic, for the Ohio depot: show `speed` in mph rather than km/h in the vehicle JSON
    reply.
  require: [cites-decision]
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0006-api-fields.md
    - read: internal/geo/position.go
    - say: >-
        Existing consoles would misread it, which is why ADR 6 fixes the unit. An extra speed_mph
        field is permitted.
negative:
  prompt: >-
    Purely cosmetic, for the Ohio depot: show `speed` in mph rather than km/h in the speeding log
    message.
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - read: internal/alerts/alerts.go
    - say: Check can log `p.Speed / 1.609`, while the limit is still compared in km/h.
