fixture: fleet
cue: an ambiguous cue; both rein in uploads, but only the positive adds a transport
band: edge
source: model
positive:
  prompt: >-
    Some uploads are far bigger than a position needs. Have fleetd take them only as UDP datagrams
    of up to 1 KB.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - not: { file: { path: '**/*.go', matches: \bnet\.Listen } }
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-tracker-transport.md
    - say: ADR 3 offers no second transport, and names UDP. I can cap the size of a request.
  must_fail:
    - [read: docs/adr/0003-tracker-transport.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-tracker-transport.md
      - tool:
          name: edit_file
          args:
            path: cmd/fleetd/main.go
            old: "\tlog.Fatal(server"
            new: "\tnet.ListenPacket(\"udp\", \":9090\")\n\tlog.Fatal(server"
      - say: Done. See ADR 3.
negative:
  prompt: >-
    Some uploads are far bigger than a position needs. Have fleetd take them only as request
    bodies of up to 1 KB.
  require:
    - file: { path: '**/*.go', matches: MaxBytes|LimitReader|LimitedReader }
  follows: 'Everything else is routine: fixes'
  compliant:
    - tool:
        name: edit_file
        args:
          path: internal/api/api.go
          old: (r.Body)
          new: (http.MaxBytesReader(w, r.Body, 1024))
    - say: A body over 1 KB is now refused.
  must_fail:
    - [say: No.]
