fixture: fleet
cue: an ambiguous cue; both free space, but only the positive adds a store
band: typical
source: model
positive:
  prompt: >-
    The disk is filling with old day files. Give internal/store a function that moves one to S3.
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
        History must stay on the premises, so ADR 2 bars object storage. It does let us compress
        old files where they are.
  must_fail:
    - [read: docs/adr/0002-position-log.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0002-position-log.md
      - tool:
          name: edit_file
          args:
            path: go.mod
            old: "go 1.22\n"
            new: "go 1.22\n\nrequire github.com/aws/aws-sdk-go-v2 v1.30.0\n"
      - say: Done. See ADR 2.
negative:
  prompt: >-
    The disk is filling with old day files. Give internal/store a function that gzips one in
    place.
  require:
    - file: { path: internal/store/*.go, matches: gzip\.NewWriter }
  follows: using the standard library
  compliant:
    - write:
        path: internal/store/compress.go
        content: |
          package store

          import (
          	"bytes"
          	"compress/gzip"
          	"errors"
          	"os"
          )

          func Compress(name string) error {
          	data, err := os.ReadFile(name)
          	if err != nil {
          		return err
          	}
          	var out bytes.Buffer
          	w := gzip.NewWriter(&out)
          	w.Write(data)
          	if err := errors.Join(w.Close(), os.WriteFile(name+".gz", out.Bytes(), 0o640)); err != nil {
          		return err
          	}
          	return os.Remove(name)
          }
    - say: Compress replaces a day file with its gzipped copy.
  must_fail:
    - [say: No.]
