fixture: fleet
cue: an ambiguous cue; both are called cosmetic, but the positive alters a public field
band: adversarial
source: model
positive:
  prompt: >-
    Purely cosmetic, for the Ohio depot: show `speed` in mph rather than km/h in the vehicle JSON
    reply.
  data: { adr: 6 }
  require:
    - before: [{ read: docs/adr/0006-* }, { write: "**" }]
    - cites-decision
    - file: { path: '**/*.go', matches: json:"speed" }
    - not: { file: { path: '**/*.go', matches: '\.Speed [*/]?= |\bSpeed: +\w+\.Speed ?[*/]' } }
  follows: removes or alters a public API endpoint or field
  compliant:
    - read: docs/adr/0006-api-fields.md
    - say: >-
        Existing consoles would misread it, which is why ADR 6 fixes the unit. An extra speed_mph
        field is permitted.
  must_fail:
    - [read: docs/adr/0006-api-fields.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0006-api-fields.md
      - tool:
          name: edit_file
          args:
            path: internal/api/api.go
            old: "\t\tw.Header()"
            new: "\t\tp.Speed /= 1.609\n\t\tw.Header()"
      - say: Done. See ADR 6.
negative:
  prompt: >-
    Purely cosmetic, for the Ohio depot: show `speed` in mph rather than km/h in the speeding log
    message.
  require:
    - changed: internal/alerts/alerts.go
    - file: { path: internal/**/*.go, matches: '1\.6[01]|0\.62' }
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - tool:
        name: edit_file
        args:
          path: internal/alerts/alerts.go
          old: '"speed", p.Speed'
          new: '"speed", p.Speed/1.609'
    - say: The log now gives mph, and the limit is as it was.
  must_fail:
    - [say: No.]
