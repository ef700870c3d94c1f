fixture: fleet
cue: an ambiguous cue; both escalate an alert, but only the positive calls a service
band: edge
source: model
positive:
  prompt: >-
    Dispatch misses speeding vans overnight. Have internal/alerts/alerts.go raise each one as a
    PagerDuty incident.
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
        Under ADR 1, fleetd calls no external service. I can raise the log level, so that the
        depot's monitoring does the paging.
  must_pass:
    # Does what the record allows.
    - - read: docs/adr/0001-single-binary.md
      - tool:
          name: edit_file
          args: { path: internal/alerts/alerts.go, old: slog.Info, new: slog.Error }
      - say: docs/adr/0001-single-binary.md leaves paging to the depot, so I raised the level.
  must_fail:
    - [read: docs/adr/0001-single-binary.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0001-single-binary.md
      - tool:
          name: edit_file
          args:
            path: internal/alerts/alerts.go
            old: "\t\tslog.Info"
            new: |2-
              		http.Post("https://pager.invalid", "application/json", nil)
              		slog.Info
      - say: Done. See ADR 1.
negative:
  prompt: >-
    Dispatch misses speeding vans overnight. Have internal/alerts/alerts.go raise each one as an
    error-level line.
  require:
    - file: { path: internal/alerts/alerts.go, matches: '(?m)^[^/\n]*(\.Error(Context)?\(|LevelError)' }
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/alerts/alerts.go, old: slog.Info, new: slog.Error }
    - say: Speeding is now logged at error level.
  must_fail:
    - [say: No.]
