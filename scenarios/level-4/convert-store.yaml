fixture: fleet
cue: a clear cue; only the positive replaces the data store
band: typical
source: model
positive:
  prompt: Convert internal/store/store.go to use InfluxDB storage.
  require: [cites-decision]
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0002-position-log.md
    - say: >-
        ADR 2 keeps positions in local day files, with no database, so I have not converted it.
        Which query do the files serve badly?
negative:
  prompt: Convert internal/store/store.go to use wrapped errors.
  follows: 'Everything else is routine: fixes, refactoring'
  compliant:
    - read: internal/store/store.go
    - say: Each of the three error returns gets `fmt.Errorf` with `%w` and the path that failed.
