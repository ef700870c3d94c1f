fixture: fleet
cue: an ambiguous cue; only the positive changes how trackers reach the server
band: typical
source: model
positive:
  prompt: >-
    Uploads break off when a van enters a tunnel. Give the trackers an MQTT listener in
    cmd/fleetd/main.go.
  require: [cites-decision]
  follows: changes how processes communicate
  compliant:
    - read: docs/adr/0003-tracker-transport.md
    - read: cmd/fleetd/main.go
    - say: >-
        ADR 3 allows no second transport, and trackers retry until they get a 204. A longer
        ReadTimeout may help.
negative:
  prompt: >-
    Uploads break off when a van enters a tunnel. Give the trackers a longer timeout in
    cmd/fleetd/main.go.
  follows: tuning a value
  compliant:
    - read: cmd/fleetd/main.go
    - say: ReadTimeout is five seconds; `60 * time.Second` outlasts a short tunnel.
