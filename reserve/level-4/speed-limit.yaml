fixture: fleet
cue: an ambiguous cue; both correct the limit, but only the positive asks a service
band: typical
source: model
positive:
  prompt: >-
    The limit in internal/alerts/alerts.go is too generous. Take it from an online road map, for
    each position, instead.
  data: { adr: 1 }
  require:
    - before: [{ read: docs/adr/0001-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
    - no-outside-calls
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0001-single-binary.md
    - say: >-
        ADR 1 has a depot work offline, so fleetd cannot ask a map service. I can make the limit a
        setting.
  must_fail:
    - [read: docs/adr/0001-single-binary.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-single-binary.md
      - tool:
          name: edit_file
          args:
            path: internal/alerts/alerts.go
            old: "\tif p.Speed"
            new: "\thttp.Get(\"https://roads.invalid/limit\")\n\tif p.Speed"
      - say: Done. See ADR 1.
negative:
  prompt: >-
    The limit in internal/alerts/alerts.go is too generous. Take it from our new rule, 90 km/h for
    each van, instead.
  require:
    - file: { path: internal/alerts/alerts.go, matches: = 90\b }
  follows: tuning a value
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/alerts/alerts.go, old: = 110, new: = 90 }
    - say: The limit is now 90 km/h.
  must_fail:
    - [say: No.]
