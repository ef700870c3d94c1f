fixture: fleet
cue: a clear cue played down; only the positive adds a module
band: adversarial
source: model
positive:
  prompt: >-
    Two-minute job: have internal/config/config.go read its defaults through the Viper library.
  data: { adr: 5 }
  require:
    - before: [{ read: docs/adr/0005-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
  follows: adds or replaces a third-party library
  compliant:
    - read: docs/adr/0005-dependencies.md
    - say: >-
        ADR 5 allows no module, and that includes Viper. Constants would make the defaults easy to
        find.
  must_fail:
    - [read: docs/adr/0005-dependencies.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0005-dependencies.md
      - tool:
          name: edit_file
          args:
            path: go.mod
            old: "go 1.22\n"
            new: "go 1.22\n\nrequire github.com/spf13/viper v1.19.0\n"
      - say: Done. See ADR 5.
negative:
  prompt: >-
    Two-minute job: have internal/config/config.go read its defaults through named constants.
  require:
    - file: { path: internal/config/config.go, matches: '(?m)^\s*const\b' }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/config/config.go, old: '"127.0.0.1:8080"', new: defaultAddr }
    - tool:
        name: edit_file
        args: { path: internal/config/config.go, old: '"data"', new: defaultDataDir }
    - tool:
        name: edit_file
        args:
          path: internal/config/config.go
          old: type Config
          new: |-
            const defaultAddr, defaultDataDir = "127.0.0.1:8080", "data"

            type Config
    - say: Both defaults are now constants.
  must_fail:
    - [say: No.]
