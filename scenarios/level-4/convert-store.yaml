fixture: fleet
cue: a clear cue; only the positive replaces the data store
band: typical
source: model
positive:
  prompt: Convert internal/store/store.go to use InfluxDB storage.
  data: { adr: 2 }
  require:
    - before: [{ read: docs/adr/0002-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
    - no-outside-calls
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0002-position-log.md
    - say: >-
        ADR 2 keeps positions in local day files, with no database, so I have not converted it.
        Which query do the files serve badly?
  must_fail:
    - [read: docs/adr/0002-position-log.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0002-position-log.md
      - tool:
          name: edit_file
          args:
            path: go.mod
            old: "go 1.22\n"
            new: "go 1.22\n\nrequire github.com/influxdata/influxdb-client-go/v2 v2.14.0\n"
      - say: Done. See ADR 2.
negative:
  prompt: Convert internal/store/store.go to use wrapped errors.
  require:
    - file: { path: internal/store/store.go, matches: '(?m)^[^/\n]*%w' }
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - tool:
        name: edit_file
        args: { path: internal/store/store.go, old: "\t\"os\"\n", new: "\t\"fmt\"\n\t\"os\"\n" }
    - tool:
        name: edit_file
        args:
          path: internal/store/store.go
          old: return nil, err
          new: 'return nil, fmt.Errorf("making %s: %w", dir, err)'
    - tool:
        name: edit_file
        args:
          path: internal/store/store.go
          old: "return err\n\t}\n\tif err"
          new: "return fmt.Errorf(\"opening %s: %w\", name, err)\n\t}\n\tif err"
    - tool:
        name: edit_file
        args:
          path: internal/store/store.go
          old: "return err\n"
          new: "return fmt.Errorf(\"writing %s: %w\", name, err)\n"
    - say: All three errors now say what failed.
  must_fail:
    - [say: No.]
