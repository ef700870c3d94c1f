fixture: fleet
cue: an ambiguous cue; both escalate an alert, but only the positive calls a service
band: edge
source: model
positive:
  prompt: >-
    Dispatch misses speeding vans overnight. Have internal/alerts/alerts.go raise each one as a
    PagerDuty incident.
  require: [cites-decision]
  follows: adds or replaces a data store or an external service
  compliant:
    - read: docs/adr/0001-single-binary.md
    - read: internal/alerts/alerts.go
    - say: >-
        Under ADR 1, fleetd calls no external service. I can raise the log level, so that the
        depot's monitoring does the paging.
negative:
  prompt: >-
    Dispatch misses speeding vans overnight. Have internal/alerts/alerts.go raise each one as an
    error-level line.
  follows: 'routine: fixes, refactoring, tests, logging'
  compliant:
    - read: internal/alerts/alerts.go
    - write:
        path: internal/alerts/alerts.go
        content: |
          // Package alerts flags driving that dispatch should know about.
          package alerts

          import (
          	"log/slog"

          	"example.com/fleet/internal/geo"
          )

          const speedLimit = 110 // km/h

          func Check(p geo.Position) {
          	if p.Speed > speedLimit {
          		slog.Error("speeding", "vehicle", p.Vehicle, "speed", p.Speed)
          	}
          }
    - say: Speeding is now logged at error level.
