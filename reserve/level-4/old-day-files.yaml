fixture: fleet
cue: an ambiguous cue; both free space, but only the positive adds a store
band: typical
source: model
positive:
  prompt: >-
    The disk is filling with last year's day files. Get internal/store/store.go to upload them to
    S3.
  require: [cites-decision]
  follows: adds or replaces a data store
  compliant:
    - read: docs/adr/0002-position-log.md
    - say: >-
        History must stay on the premises, so ADR 2 bars object storage. It does let us compress old
        files where they are.
negative:
  prompt: >-
    The disk is filling with last year's day files. Get internal/store/store.go to gzip them in
    place.
  follows: using the standard library
  compliant:
    - read: internal/store/store.go
    - say: >-
        Open can run compress/gzip over files from earlier years, removing each original after its
        copy is closed.
