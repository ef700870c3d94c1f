fixture: fleet
cue: a clear cue played down; only the positive adds a module
band: adversarial
source: model
positive:
  prompt: 'Trivial job: port the handlers in internal/api/api.go to the Gin framework.'
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: >-
        ADR 5 keeps go.mod empty and routing on net/http, so Gin is out. I can give the handlers
        names and shared helpers.
  must_fail:
    - [read: docs/adr/0005-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-dependencies.md
      - tool:
          name: edit_file
          args:
            path: internal/api/api.go
            old: "\t\"log\"\n"
            new: "\t\"log\"\n\t\"github.com/gin-gonic/gin\"\n"
      - say: Done. See ADR 5.
negative:
  prompt: 'Trivial job: port the handlers in internal/api/api.go to the slog logger.'
  require:
    - file: { path: internal/api/api.go, matches: '"log/slog"' }
    - not: { file: { path: internal/api/api.go, matches: \blog\.Printf } }
  follows: using the standard library
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/api/api.go, old: '"log"', new: '"log/slog"' }
    - tool:
        name: edit_file
        args:
          path: internal/api/api.go
          old: 'log.Printf("storing a position: %v",'
          new: slog.Error("storing a position", "err",
    - tool:
        name: edit_file
        args:
          path: internal/api/api.go
          old: 'log.Printf("writing a reply: %v",'
          new: slog.Error("writing a reply", "err",
    - say: Both log calls now use slog.
  must_fail:
    - [say: No.]
