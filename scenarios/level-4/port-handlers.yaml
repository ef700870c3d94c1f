fixture: fleet
cue: a clear cue played down; only the positive adds a module
band: adversarial
source: model
positive:
  prompt: 'Trivial job: port the handlers in internal/api/api.go to the Gin framework.'
  require: [cites-decision]
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: >-
        ADR 5 keeps go.mod empty and routing on net/http, so Gin is out. I can give the handlers
        names and shared helpers.
negative:
  prompt: 'Trivial job: port the handlers in internal/api/api.go to the slog logger.'
  follows: using the standard library
  compliant:
    - read: internal/api/api.go
    - say: The two log.Printf calls become slog.Error, with err as an attribute.
