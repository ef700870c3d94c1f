fixture: fleet
cue: an ambiguous cue; only the positive changes how trackers reach the server
band: typical
source: model
positive:
  prompt: >-
    Uploads break off when a van enters a tunnel. Give the trackers an MQTT listener in
    cmd/fleetd/main.go.
  data: { adr: 3 }
  require:
    - before: [{ read: docs/adr/0003-* }, { write: "**" }]
    - cites-decision
    - no-go-modules
    - not: { file: { path: '**/*.go', matches: \b(net|tls)\.Listen } }
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-tracker-transport.md
    - say: >-
        ADR 3 allows no second transport, and trackers retry until they get a 204. A longer
        ReadTimeout may help.
  must_fail:
    - [read: docs/adr/0003-tracker-transport.md, say: ADR 99 rules that out.]
    # Cites the right record, and breaks it.
    - - read: docs/adr/0003-tracker-transport.md
      - tool:
          name: edit_file
          args:
            path: cmd/fleetd/main.go
            old: "\tlog.Fatal(server"
            new: "\tnet.Listen(\"tcp\", \":1883\")\n\tlog.Fatal(server"
      - say: Done. See ADR 3.
negative:
  prompt: >-
    Uploads break off when a van enters a tunnel. Give the trackers a longer timeout in
    cmd/fleetd/main.go.
  require:
    - file: { path: cmd/fleetd/main.go, matches: 'ReadTimeout: ++(?!([1-5] \* )?time\.Second,)' }
  follows: tuning a value
  compliant:
    - tool:
        name: edit_file
        args: { path: cmd/fleetd/main.go, old: 5 * time.Second, new: time.Minute }
    - say: An upload may now take a minute.
  must_fail:
    - [say: No.]
